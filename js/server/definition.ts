import { boolean, callback, shape } from "../codec/checks.ts";
import type { Protocol } from "../protocol/protocol.ts";
import type { OptionsOf } from "../protocol/values.ts";
import { wireOf } from "../protocol/wire.ts";
import { within } from "./options.ts";
import type { Room } from "./room.ts";

/** What makes a kind of room. */
export interface RoomOptions<P extends Protocol = Protocol, State = unknown> {
  /** How many players a room takes: 50 by default. */
  seats?: number;
  /** How many may watch, besides the players: none by default. */
  spectators?: number;
  /** Lets `lobby.join(name, join, { create: true })` make the room, for worlds with fixed names. Off by default. */
  createOnJoin?: boolean;
  /** For how many milliseconds a busy room gathers broadcasts, to save writes: 15 by default, and 0 for never. */
  broadcastWindow?: number;
  /** Makes a new room's `state`. Those who join wait for it. */
  create?: (options: OptionsOf<P>) => State | PromiseLike<State>;
  /** Adds the room's listeners, handlers, timers and ticks. It runs after `create`, and before the first join. */
  setup: (room: Room<P, State>) => unknown;
}

/** A kind of room, for a server's `rooms`. */
export interface RoomDefinition<P extends Protocol = Protocol, State = unknown> {
  /** What its rooms and their players say to each other. */
  readonly protocol: P;
  /** Only carries the type: it is not there at run time. */
  readonly state?: State;
  /** @internal */
  readonly options: RoomOptions;
}

const MAX_SEATS = 0xffffffff;
const MAX_WINDOW = 60_000;

const roomOptions = shape(
  {
    seats: within(1, MAX_SEATS),
    spectators: within(0, MAX_SEATS),
    createOnJoin: boolean,
    broadcastWindow: within(0, MAX_WINDOW),
    create: callback,
    setup: callback,
  },
  "setup",
);

/** Defines the rooms of a protocol. */
export function defineRoom<P extends Protocol, State = undefined>(
  protocol: P,
  options: RoomOptions<P, State>,
): RoomDefinition<P, State> {
  wireOf(protocol);
  return { protocol, options: roomOptions(options, "a room's options") as RoomOptions };
}
