// A game's server: its rooms in TypeScript, on the Rust server as a Node addon.
export { TickwireError, type ErrorCode } from "../codec/error.ts";
export { defineRoom, type RoomDefinition, type RoomOptions } from "./definition.ts";
export type { ClusterOptions, Limits, ServerOptions, Visitor } from "./options.ts";
export type { Identity, Player, Register } from "./player.ts";
export { Refusal } from "./refusal.ts";
export type { Room, RoomEvents } from "./room.ts";
export { Server, type Listening } from "./server.ts";
export { near, type NearOptions, type Point, type Visibility } from "./state/visibility.ts";
export type { Timer, TimerKey } from "./timers.ts";
