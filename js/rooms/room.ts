import type { Client } from "../client/client.ts";
import { log, type ClientEvents } from "../client/events.ts";
import type { SendOptions } from "../client/options.ts";
import type { Receiver } from "../client/receiver.ts";
import type { RequestOptions } from "../client/request.ts";
import { expectFunction, fail, TickwireError } from "../codec/error.ts";
import type { Protocol } from "../protocol/protocol.ts";
import { mapIndexOf } from "../protocol/state.ts";
import type {
  EntryOf,
  Frozen,
  Given,
  InputOf,
  KeyOf,
  MapName,
  ReplyTo,
  StateView,
  ToPlayer,
  ToRoom,
} from "../protocol/values.ts";
import { commandOf, FAILED, LEAVE, type Joined, type Wire } from "../protocol/wire.ts";
import { Action, type Interpolation } from "./action/action.ts";
import type { Prediction, PredictOptions } from "./action/prediction.ts";
import { RoomClock } from "./clock.ts";
import type { Connection } from "./connection.ts";
import type { Environment } from "./environment.ts";
import type { Memory, Remembered } from "./memory.ts";
import type { RoomReceiver } from "./receiver.ts";
import { call, type Mirror } from "./state/mirror.ts";
import { watch, type Watcher } from "./state/watch.ts";

/** A room's events, and what their listeners get. "open" follows each "reconnecting" that ends well. */
export interface RoomEvents<P extends Protocol = Protocol> extends Omit<ClientEvents, "pong"> {
  /** The state has changed. */
  state: StateView<P>;
  /** The room has refused what `send` sent, or failed on it. Goes to the console while nothing listens. */
  refusal: TickwireError;
  /** The session was lost, and the seat has been taken again. The state is whole, but messages may be missing. */
  rejoin: Rejoin;
}

/** How a room was found on rejoining it. */
export interface Rejoin {
  /** Whether the game has gone back to a checkpoint, as after a crash of the server. */
  readonly wentBack: boolean;
}

/**
 * What a lobby has got for a room.
 * @internal
 */
export interface Entry {
  readonly wire: Wire;
  readonly connection: Connection;
  readonly joined: Joined;
  readonly mirror: Mirror | undefined;
  readonly environment: Environment;
  readonly seat: Remembered;
  /** What asks the lobby for the seat again. */
  readonly rejoin: Uint8Array;
  readonly memory: Memory;
  /** Whether the game has gone back since an earlier page saw it. */
  readonly wentBack: boolean;
}

const NO_STATE = {};

/** How long `leave` waits for the server. */
const LEAVE_MILLIS = 5000;

/** A player's place in a room. It lasts until `leave`, or until "close". */
export class Room<P extends Protocol = Protocol> {
  /** What others join it by. */
  readonly code: string;
  /** This player's `id` on the server. */
  readonly playerId: number;
  /** The connection, for its `state`, `stats` and `hold`, and for the inspector. */
  readonly client: Client<"codec">;
  /** @internal */
  readonly mirror: Mirror | undefined;
  /** @internal */
  declare readonly seat: Remembered;
  readonly #wire: Wire;
  readonly #connection: Connection;
  readonly #environment: Environment;
  readonly #memory: Memory;
  readonly #rejoinListeners = new Set<(rejoin: Rejoin) => unknown>();
  readonly #action: Action | undefined;
  readonly #logRefusal = (error: unknown): void => log("warn", error);
  #clock: RoomClock;
  /** For the first "rejoin" listener, which cannot have been there in time. */
  #wentBackUnseen: boolean;
  #refusalListeners = 0;
  #leaving: Promise<void> | undefined;

  /** @internal */
  constructor({ wire, connection, joined, mirror, environment, seat, rejoin, memory, wentBack }: Entry) {
    // Not enumerable, so that logging the room does not show the token.
    Object.defineProperty(this, "seat", { value: seat });
    this.#memory = memory;
    this.#wentBackUnseen = wentBack;
    this.mirror = mirror;
    this.#wire = wire;
    this.#connection = connection;
    this.#environment = environment;
    this.code = joined.code;
    this.playerId = joined.player;
    this.client = connection.client;
    this.#clock = new RoomClock(this.client, joined, environment);
    unlessOver(() => this.client.handle(FAILED, (error) => this.#refusalListeners > 0 || this.#logRefusal(error)));
    this.#action = mirror && new Action(wire, mirror, this.client, environment.timing, joined.inputHz);
    connection.keepSeat(rejoin, { lost: () => this.#action?.wait(), seated: (...args) => this.#seated(...args) });
    void connection.closed.then(() => {
      this.#clock.stop();
      this.#action?.stop();
    });
  }

  /** Keeps Vue from wrapping it in a Proxy, behind which private fields throw. */
  get [Symbol.toStringTag](): string {
    return "Room";
  }

  /** What this player may see of the room's state. It is never changed: an update replaces it, and what differs in it. */
  get state(): StateView<P> {
    return (this.mirror?.state ?? NO_STATE) as StateView<P>;
  }

  /** Tells of the entries of one of the state's maps, starting with those there now. Returns a function that stops it. */
  watch<Name extends MapName<P>>(name: Name, watcher: Watcher<KeyOf<P, Name>, Frozen<EntryOf<P, Name>>>): () => void {
    mapIndexOf(this.#wire.state, name);
    return watch(this.mirror as Mirror, name as string, watcher);
  }

  /**
   * Sends this player's inputs at the room's rate, and moves one entry by them at once. A later call takes the place of
   * an earlier one.
   */
  predict<Name extends MapName<P>>(
    name: Name,
    key: KeyOf<P, Name>,
    options: PredictOptions<EntryOf<P, Name>, InputOf<P>>,
  ): Prediction<EntryOf<P, Name>> {
    return (this.#action ?? noState()).predict(name, key, options) as Prediction<EntryOf<P, Name>>;
  }

  /** Plays a map's entries smoothly. The room's `seenBy` gives what was last sampled. */
  interpolate<Name extends MapName<P>>(name: Name): Interpolation<KeyOf<P, Name>, Frozen<EntryOf<P, Name>>> {
    return (this.#action ?? noState()).interpolate(name) as Interpolation<KeyOf<P, Name>, Frozen<EntryOf<P, Name>>>;
  }

  /** Sends a message. A mistake in it throws; once the room is closed, it warns and is false. */
  send<Name extends keyof ToRoom<P> & string>(
    name: Name,
    ...[value, options]: Given<ToRoom<P>[Name], [options?: Omit<SendOptions, "header">]>
  ): boolean {
    this.#action?.claim();
    return this.client.send(commandOf(this.#wire, "toRoom", name).name, value as never, options);
  }

  /** Sends a message, and resolves to its reply when its handler has finished. */
  request<Name extends keyof ToRoom<P> & string>(
    name: Name,
    ...[value, options]: Given<ToRoom<P>[Name], [options?: Pick<RequestOptions, "timeout" | "signal">]>
  ): Promise<ReplyTo<P, Name>> {
    try {
      if (this.client.state === "closed") throw new TickwireError("NOT_CONNECTED", "the room is closed");
      const command = commandOf(this.#wire, "toRoom", name);
      this.#action?.claim();
      return this.client.request(command.name, value as never, options) as Promise<ReplyTo<P, Name>>;
    } catch (error) {
      // Not `async`: virtual time must get the very promise that the client watches.
      return Promise.reject(error as TickwireError);
    }
  }

  /** Makes `handler` the one for a message. The first of a name also gets those that came before it. */
  handle<Name extends keyof ToPlayer<P>>(name: Name, handler: (value: ToPlayer<P>[Name]) => unknown): this {
    unlessOver(() => this.client.handle(commandOf(this.#wire, "toPlayer", name).name, handler));
    return this;
  }

  /** Removes the newest handler that {@link Room.handle} added for a message. */
  unhandle(name: keyof ToPlayer<P>): this {
    this.client.unhandle(commandOf(this.#wire, "toPlayer", name).name);
    return this;
  }

  /** Adds all of a receiver's handlers. */
  addReceiver(receiver: RoomReceiver<P> | Receiver<"codec">): this {
    unlessOver(() => this.client.addReceiver(receiver as Receiver<"codec">));
    return this;
  }

  /** Removes all of a receiver's handlers. */
  removeReceiver(receiver: RoomReceiver<P> | Receiver<"codec">): this {
    this.client.removeReceiver(receiver as Receiver<"codec">);
    return this;
  }

  /** Listens to an event. A "close" listener that comes too late is still called. Returns a function that stops it. */
  on<Name extends keyof RoomEvents>(event: Name, listener: (value: RoomEvents<P>[Name]) => unknown): () => void {
    expectFunction(listener, "a listener");
    if (event === "state") return this.mirror?.listen(listener as () => unknown) ?? ignore;
    if (event === "close") return this.#onClose(listener as (value: RoomEvents["close"]) => unknown);
    if (event === "rejoin") return this.#onRejoin(listener as (rejoin: Rejoin) => unknown);
    if (event === "refusal") return this.#onRefusal(listener as (error: TickwireError) => unknown);
    return unlessOver(() => this.client.on(event as keyof ClientEvents, listener as () => unknown)) ?? ignore;
  }

  /** The room's clock in milliseconds, as the server's `room.now()` reads it. It never runs backwards, unless the room has been restored. */
  now(): number {
    return this.#clock.now();
  }

  /** Gives up the seat, after all that was sent. It resolves when the server has let go, or else after 5 seconds. */
  leave(): Promise<void> {
    return this.#environment.watch((this.#leaving ??= this.#leave()));
  }

  async #leave(): Promise<void> {
    const { timing } = this.#environment;
    // A closed room's seat may be another tab's now, or wait for this one's reload.
    const forgetting = this.client.state === "closed" ? undefined : this.#memory.forget(this.seat);
    this.#action?.stop();
    this.#sendLeave();
    const cancel = timing.at(timing.now() + LEAVE_MILLIS, () => this.#connection.close());
    await Promise.all([this.#connection.closed, forgetting]);
    cancel();
  }

  #sendLeave(): void {
    if (this.client.state !== "closed" && this.client.send(LEAVE)) this.client.flush();
  }

  #seated(joined: Joined, isRejoin: boolean): void {
    // The lost session may have taken the last one with it.
    if (this.#leaving) return isRejoin ? this.#sendLeave() : undefined;
    const wentBack = joined.history !== this.seat.history;
    if (wentBack) void this.#memory.update(Object.assign(this.seat, { history: joined.history }));
    this.#clock.stop();
    this.#clock = new RoomClock(this.client, joined, this.#environment);
    call(() => this.#action?.restart(joined.inputHz));
    if (isRejoin) this.#emitRejoin(wentBack);
  }

  #onRejoin(listener: (rejoin: Rejoin) => unknown): () => void {
    const own = (rejoin: Rejoin): unknown => listener(rejoin);
    this.#rejoinListeners.add(own);
    if (this.#wentBackUnseen) queueMicrotask(() => this.#tellWentBack());
    return () => void this.#rejoinListeners.delete(own);
  }

  #tellWentBack(): void {
    if (!this.#wentBackUnseen || this.#rejoinListeners.size === 0) return;
    this.#wentBackUnseen = false;
    this.#emitRejoin(true);
  }

  #emitRejoin(wentBack: boolean): void {
    for (const listener of [...this.#rejoinListeners]) call(() => listener({ wentBack }));
  }

  #onClose(listener: (value: RoomEvents["close"]) => unknown): () => void {
    const held = new Set([listener]);
    this.#connection.closed.then((info) => [...held].pop()?.(info)).catch((error: unknown) => log("error", error));
    return () => held.clear();
  }

  #onRefusal(listener: (error: TickwireError) => unknown): () => void {
    let stop = unlessOver(() => this.client.observe(FAILED, listener));
    this.#refusalListeners++;
    return () => {
      if (stop) this.#refusalListeners--;
      stop?.();
      stop = undefined;
    };
  }
}

function noState(): never {
  fail("BAD_ARGUMENT", "the protocol declares no state");
}

function ignore(): void {
  // Nothing more will happen.
}

/** A room may close while the game is still setting up, which is no mistake of the game's. */
function unlessOver<T>(work: () => T): T | undefined {
  try {
    return work();
  } catch (error) {
    if (error instanceof TickwireError && error.code === "DESTROYED") return undefined;
    throw error;
  }
}
