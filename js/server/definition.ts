import { anything, boolean, callback, shape } from "../codec/checks.ts";
import { fail } from "../codec/error.ts";
import type { Protocol } from "../protocol/protocol.ts";
import type { OptionsOf } from "../protocol/values.ts";
import { wireOf } from "../protocol/wire.ts";
import { within } from "./options.ts";
import type { Room } from "./room.ts";
import type { Creatable, WholeState } from "./state/types.ts";
import { rulesOf, type Rule, type Visibility } from "./state/visibility.ts";

/** What makes a kind of room. */
export interface RoomOptions<P extends Protocol = Protocol, Made = unknown> {
  /** How many players a room takes: 50 by default. */
  seats?: number;
  /** How many may watch, besides the players: none by default. */
  spectators?: number;
  /** For how many milliseconds a player who is away keeps their seat: five minutes by default. */
  keepSeat?: number;
  /** Lets `lobby.join(name, join, { create: true })` make the room, for worlds with fixed names. Off by default. */
  createOnJoin?: boolean;
  /** For how many milliseconds a busy room gathers broadcasts, to save writes: 15 by default, and 0 for never. */
  broadcastWindow?: number;
  /** Makes a new room's `state`. Those who join wait for it. */
  create?: (options: OptionsOf<P>) => Made | PromiseLike<Made>;
  /** Who sees which members of the state, or which entries of its maps. By default everyone sees all that is declared. */
  visible?: Visibility<P, NoInfer<WholeState<P, Made>>>;
  /** About how many bytes of state a player is sent in a second, at most. Near entries go first. No limit by default. */
  stateBudget?: number;
  /** How many milliseconds `room.seenBy` goes back at most, up to 10,000: 500 by default. */
  maxRewind?: number;
  /** Of the state's shape: 1 by default. Raise it when a saved state would no longer do. */
  version?: number;
  /** Turns a state that an earlier `version` saved into one of this. */
  migrate?: (
    // eslint-disable-next-line @typescript-eslint/no-explicit-any -- only the game knows its old shapes
    state: any,
    version: number,
  ) => NoInfer<Made | WholeState<P, Made> | PromiseLike<Made | WholeState<P, Made>>>;
  /** Adds the room's listeners, handlers, timers and ticks. It runs after `create`, and again after each restore. */
  setup: (room: Room<P, NoInfer<WholeState<P, Made>>>) => unknown;
}

/** A kind of room, for a server's `rooms`. */
export interface RoomDefinition<P extends Protocol = Protocol, State = unknown> {
  /** What its rooms and their players say to each other. */
  readonly protocol: P;
  /** Only carries the type: it is not there at run time. */
  readonly state?: State;
  /** @internal */
  readonly options: RoomOptions;
  /** @internal */
  readonly rules: readonly Rule[];
}

const MAX_SEATS = 0xffffffff;
const MAX_REWIND = 10_000;
const MAX_WINDOW = 60_000;

const roomOptions = shape(
  {
    seats: within(1, MAX_SEATS),
    spectators: within(0, MAX_SEATS),
    keepSeat: within(0, Number.MAX_SAFE_INTEGER),
    createOnJoin: boolean,
    broadcastWindow: within(0, MAX_WINDOW),
    create: callback,
    visible: anything,
    maxRewind: within(0, MAX_REWIND),
    stateBudget: within(1, Number.MAX_SAFE_INTEGER),
    version: within(1, Number.MAX_SAFE_INTEGER),
    migrate: callback,
    setup: callback,
  },
  "setup",
);

/** Defines the rooms of a protocol. */
export function defineRoom<P extends Protocol, Made extends Creatable<P> = Creatable<P>>(
  protocol: P,
  options: RoomOptions<P, Made>,
): RoomDefinition<P, WholeState<P, Made>> {
  const { state } = wireOf(protocol);
  const checked = roomOptions(options, "a room's options") as RoomOptions;
  if (state.length > 0 && !checked.create) fail("BAD_OPTION", `${protocol.name} declares a state, so it needs create`);
  return { protocol, options: checked, rules: rulesOf(checked.visible === undefined ? {} : checked.visible, state) };
}
