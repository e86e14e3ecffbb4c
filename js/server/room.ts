import { anything, boolean, shape } from "../codec/checks.ts";
import { describe, expectFunction, fail, type TickwireError } from "../codec/error.ts";
import type { Protocol } from "../protocol/protocol.ts";
import { mapIndexOf } from "../protocol/state.ts";
import type {
  EntryOf,
  Frozen,
  Given,
  InputOf,
  JoinOf,
  KeyOf,
  MapName,
  MetaOf,
  ReplyTo,
  ToPlayer,
  ToRoom,
} from "../protocol/values.ts";
import { commandOf, writeBody } from "../protocol/wire.ts";
import { newWriter } from "./commands.ts";
import type { HostedRoom } from "./hosted-room.ts";
import { Player } from "./player.ts";
import type { Timer, TimerKey } from "./timers.ts";

/** A room's events, and what their listeners get. A listener may be async. */
export interface RoomEvents<P extends Protocol = Protocol> {
  /** Someone has taken a seat. A throw refuses them, and then no "leave" follows. */
  join: [player: Player<P>, join: JoinOf<P>];
  /** Their connection is lost, and their seat is kept. */
  away: [player: Player<P>];
  /** They have returned. After a rejoin they have the whole state, but may lack messages; otherwise they missed nothing. */
  back: [player: Player<P>, isRejoin: boolean];
  /** They are gone. `error` says why, unless they chose to or the room closed. */
  leave: [player: Player<P>, error: TickwireError | undefined];
  /** The last has left, and the room ends. */
  close: [];
  /** The room stops here, and is to go on from its save, with a new `setup`. Let go of what this one took. */
  suspend: [];
}

/** Whom a broadcast leaves out. */
interface BroadcastOptions<P extends Protocol> {
  /** This player does not get it. */
  except?: Player<P>;
}

/** Whose messages a handler takes. */
interface HandlerOptions {
  /** Spectators' too. By default theirs are refused with `FORBIDDEN`. */
  spectators?: boolean;
}

/** How often a tick comes. */
interface TickOptions {
  /** Times a second, up to 1,000. */
  hz: number;
}

/** What a handler gives: its reply, or anything if none is declared. */
// eslint-disable-next-line @typescript-eslint/no-invalid-void-type -- that is what `ReplyTo` has for none
type Result<Reply> = [Reply] extends [void] ? unknown : Reply | Frozen<Reply> | PromiseLike<Reply | Frozen<Reply>>;

/** Each message's handler. Looked up by its name, the type keeps the literals in a reply from being widened. */
type Handlers<P extends Protocol> = {
  [Name in keyof ToRoom<P> & string]: (player: Player<P>, value: ToRoom<P>[Name]) => Result<ReplyTo<P, Name>>;
};

const MAX_HZ = 1000;

const handlerOptions = shape({ spectators: boolean });
const tickOptions = shape({ hz: anything });

/** One game in progress, on the server. It ends when everyone has left. */
export class Room<P extends Protocol = Protocol, State = unknown> {
  /** What players join it by. */
  readonly code: string;
  /** What `create` gave. Change it as you like: players' pages follow the members that the protocol declares. */
  declare state: State;
  /** Those who have a seat, by their ids, oldest first. A player is here from the start of "join" until "leave". */
  readonly players: ReadonlyMap<number, Player<P>>;
  /** Those who watch, likewise. */
  readonly spectators: ReadonlyMap<number, Player<P>>;
  /** A number from 0 up to 1, like `Math.random`'s, which no player can predict. In a test it follows from the seed. */
  readonly random: () => number;
  readonly #hosted: HostedRoom;

  /** @internal */
  constructor(hosted: HostedRoom) {
    this.#hosted = hosted;
    this.code = hosted.code;
    this.players = hosted.players;
    this.spectators = hosted.spectators;
    this.random = () => hosted.random.next();
  }

  /** What the lobby lists the room with. Assign to it, or to a member. A match that makes a room starts it as `where`. */
  get meta(): MetaOf<P> {
    return this.#hosted.meta.view;
  }

  set meta(meta: MetaOf<P>) {
    this.#hosted.meta.replace(meta);
  }

  /** Whether it refuses new players. */
  get isLocked(): boolean {
    return this.#hosted.isLocked;
  }

  /** Whether it came from a save, and so `create` did not run in this process. */
  get isRestored(): boolean {
    return this.#hosted.isRestored;
  }

  /** Saves the room now, and resolves when that would survive a crash. Otherwise it rejects with `SAVE_FAILED`. */
  save(): Promise<void> {
    return this.#hosted.save();
  }

  /** The milliseconds that the room has run. Its players' `room.now()` reads the same clock. */
  now(): number {
    return this.#hosted.now();
  }

  /** Listens to an event. Returns a function that stops it. */
  on<Name extends keyof RoomEvents>(event: Name, listener: (...args: RoomEvents<P>[Name]) => unknown): () => void {
    const { listeners } = this.#hosted;
    if (!Object.hasOwn(listeners, event)) {
      fail("BAD_ARGUMENT", `there is no event "${describe(event)}": there are ${Object.keys(listeners).join(", ")}`);
    }
    expectFunction(listener, "a listener");
    listeners[event].add(listener);
    return () => void listeners[event].delete(listener);
  }

  /** Handles a message, and answers it if it is a request. While it awaits, that player's later messages wait. */
  handle<Name extends keyof ToRoom<P> & string>(
    name: Name,
    handler: Handlers<P>[Name],
    options: HandlerOptions = {},
  ): void {
    const { wire, handlers } = this.#hosted;
    commandOf(wire, "toRoom", name);
    expectFunction(handler, "a handler");
    if (handlers.has(name)) fail("ALREADY_REGISTERED", `"${name}" has a handler already`);
    const { spectators = false } = handlerOptions(options, "a handler's options");
    handlers.set(name, { run: handler as () => unknown, spectators });
  }

  /** Sends a message to every player and spectator. */
  broadcast<Name extends keyof ToPlayer<P>>(
    name: Name,
    ...[value, options]: Given<ToPlayer<P>[Name], [options?: BroadcastOptions<P>]>
  ): void {
    const { cmd, type } = commandOf(this.#hosted.wire, "toPlayer", name);
    this.#hosted.broadcast(
      cmd,
      writeBody(newWriter(), type, value),
      options === undefined ? undefined : exceptOf(options),
    );
  }

  /** Calls `step` at a steady pace, with the milliseconds that it stands for. Returns a function that stops it. */
  tick(options: TickOptions, step: (millis: number) => unknown): () => void {
    const hz = hzOf(options);
    expectFunction(step, "a tick");
    return this.#hosted.tick(hz, step);
  }

  /**
   * Runs each player's inputs once and in order, `hz` of them in a second whatever the network does. Call it in `setup`.
   * A throw drops that player.
   */
  inputs(options: TickOptions, apply: (player: Player<P>, input: InputOf<P>) => unknown): void {
    const hz = hzOf(options);
    expectFunction(apply, "what runs an input");
    this.#hosted.takeInputs(hz, apply as () => unknown);
  }

  /**
   * One of the state's maps, as a player had last drawn it when they sent the message or input at hand. It has their
   * declared fields, as copies. Call it before the handler's first `await`.
   */
  seenBy<Name extends MapName<P>>(player: Player<P>, name: Name): Map<KeyOf<P, Name>, EntryOf<P, Name>> {
    return this.#hosted.seenBy(player, mapIndexOf(this.#hosted.wire.state, name)) as Map<never, never>;
  }

  /** Has pages draw an entry's next change as a jump, not as a move. */
  teleport<Name extends MapName<P>>(name: Name, key: KeyOf<P, Name>): void {
    const { publisher, wire } = this.#hosted;
    const index = mapIndexOf(wire.state, name);
    publisher?.members[index]?.tracker.marked.add(key);
  }

  /** Makes a timer, which is not running yet. Make it in `setup`, so that a restored room has it too. `fire` gets the key that it was started with. */
  timer<Key extends TimerKey | undefined = TimerKey | undefined>(
    name: string,
    fire: (key: Key) => unknown,
  ): Timer<Key> {
    return this.#hosted.timers.timer(name, fire);
  }

  /** Refuses new players with `ROOM_LOCKED`, and hides the room from `match` and `list`. Spectators may still come. */
  lock(): void {
    this.#setLocked(true);
  }

  /** Takes new players again. */
  unlock(): void {
    this.#setLocked(false);
  }

  /** Stops the timers, and sends everyone away after what they were sent. "leave" follows for each, and then "close". */
  close(): void {
    this.#hosted.close();
  }

  #setLocked(isLocked: boolean): void {
    if (isLocked === this.isLocked) return;
    this.#hosted.isLocked = isLocked;
    this.#hosted.offer();
  }
}

function hzOf(options: unknown): number {
  const { hz } = tickOptions(options, "the options");
  const isValid = typeof hz === "number" && hz > 0 && hz <= MAX_HZ;
  return isValid ? hz : fail("BAD_OPTION", `hz must be above 0 and at most ${MAX_HZ}, as in { hz: 20 }`);
}

/** A mistake here would tell a secret to the one player who must not hear it. */
function exceptOf(options: unknown): number | undefined {
  const { except, ...rest } = Object(options) as { except?: unknown };
  const isValid = (except === undefined || except instanceof Player) && Object.keys(rest).length === 0;
  if (!isValid || typeof options !== "object") fail("BAD_OPTION", "a broadcast's options are { except: player }");
  return except?.id;
}
