// A page's side of the rooms that `tickwire/server` runs.
export { TickwireError, type ErrorCode } from "../codec/error.ts";
export { Lobby, type ListedRoom } from "./lobby.ts";
export type { SeatStorage } from "./memory.ts";
export type { LobbyOptions } from "./options.ts";
export { RoomReceiver } from "./receiver.ts";
export type { Rejoin, Room, RoomEvents } from "./room.ts";
export type { Watcher } from "./state/watch.ts";
export type { Interpolation } from "./action/action.ts";
export type { Prediction, PredictOptions } from "./action/prediction.ts";
