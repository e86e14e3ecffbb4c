import { isPromise } from "../client/events.ts";
import { fail, TickwireError } from "../codec/error.ts";
import { Reader } from "../codec/reader.ts";
import type { Writer } from "../codec/writer.ts";
import { ENCODING, readBody, type Wire } from "../protocol/wire.ts";
import { Inputs } from "./action/inputs.ts";
import type { Clock } from "./clock.ts";
import type { Commands, RoomCommand } from "./commands.ts";
import type { RoomDefinition } from "./definition.ts";
import { errorOf, fromBase64, type Entries, type EventOf, type RoomEvent } from "./events.ts";
import { Meta } from "./meta.ts";
import type { Player } from "./player.ts";
import { Room, type RoomEvents } from "./room.ts";
import { Seat } from "./seat.ts";
import { Publisher } from "./state/publisher.ts";
import type { Outcome, Supervisor } from "./supervisor.ts";
import { Timers } from "./timers.ts";

/**
 * What a server gives each of its rooms.
 * @internal
 */
export interface Services {
  readonly commands: Commands;
  readonly supervisor: Supervisor;
  readonly clock: Clock;
  /** 32 bytes for a room's `random`. */
  seed(): Uint8Array;
  beforeSubmit(step: () => void): void;
}

const DEFAULT_REWIND = 500;
/**
 * A tick of more hz than this runs the inputs' steps, so that nothing moves between two updates. A slower one, such as a
 * round's clock, leaves the pace to the inputs.
 */
const INPUTS_RANK = 9;

type EventName = keyof RoomEvents;
type Listener = (...args: never[]) => unknown;

/**
 * A room's life: it opens, seats players, and closes. The game sees it through a `Room`.
 * @internal
 */
export class HostedRoom {
  readonly id: number;
  readonly code: string;
  readonly wire: Wire;
  readonly commands: Commands;
  readonly supervisor: Supervisor;
  /** What the server's clock read when the room opened. */
  readonly origin: number;
  readonly room: Room;
  readonly meta: Meta;
  readonly timers: Timers;
  /** If the protocol declares a state. */
  readonly publisher: Publisher | undefined;
  readonly seats = new Map<number, Seat>();
  readonly players = new Map<number, Player>();
  readonly spectators = new Map<number, Player>();
  readonly handlers = new Map<string, { run: (player: Player, value: unknown) => unknown; spectators: boolean }>();
  readonly listeners: Record<EventName, Set<Listener>> = {
    join: new Set(),
    away: new Set(),
    back: new Set(),
    leave: new Set(),
    close: new Set(),
  };
  /** Pending while `create` or `setup` awaits. */
  opening: Promise<void> | undefined;
  /** Why it takes nobody any more. */
  closure: TickwireError | undefined;
  isLocked = false;
  clockReads = 0;
  inputs: Inputs | undefined;
  /** Is called when a player has joined or the room closes, after which no reservation need keep it open. */
  onSettled: (() => void) | undefined;
  readonly #definition: RoomDefinition;
  readonly #clock: Clock;
  /** Those whose "join" is running. The addon leaves them out of broadcasts. */
  readonly #joining = new Set<Seat>();
  readonly #reported = new Set<string>();
  /** Whose message or input the game's code is handling right now. */
  #actor: { seat: Seat; claim: number | undefined } | undefined;
  #onEmpty: (() => void) | undefined;
  #ending: Promise<void> | undefined;

  constructor(definition: RoomDefinition, { room: id, code }: EventOf<"open">, services: Services) {
    this.#definition = definition;
    this.#clock = services.clock;
    this.id = id;
    this.code = code;
    this.wire = definition.protocol.wire;
    this.commands = services.commands;
    this.supervisor = services.supervisor;
    this.origin = services.clock.now();
    this.meta = new Meta(this.wire, () => this.offer());
    this.timers = new Timers(services.clock, (what, work) => this.#runOrFail(what, work));
    const { maxRewind = DEFAULT_REWIND } = definition.options;
    this.publisher =
      this.wire.state.length > 0 ? new Publisher(this, definition.rules, maxRewind, services) : undefined;
    this.room = new Room(this, services.seed());
  }

  open({ meta, options: encoded }: EventOf<"open">): void {
    let options: unknown;
    try {
      this.meta.load(meta);
      options = readBody(new Reader(fromBase64(encoded), ENCODING), this.wire.options);
    } catch (error) {
      return this.close(new TickwireError("BAD_MESSAGE", (error as Error).message));
    }
    const { create, setup } = this.#definition.options;
    const setUp = (state: unknown): unknown => (this.closure ? undefined : setup(Object.assign(this.room, { state })));
    const what = (): string => this.describe("create or setup");
    const failed = (thrown: unknown): void =>
      this.close(this.supervisor.explain(what(), thrown, "REQUEST_FAILED", "ROOM_FAILED"));
    const done = (): void => this.publisher?.start();
    const opening = this.supervisor.run(() => after(create?.(options as never), setUp), { what, done, failed });
    this.opening = opening?.then(() => (this.opening = undefined));
  }

  handle(event: RoomEvent): void {
    switch (event.type) {
      case "join": {
        const seat = new Seat(this, event);
        this.seats.set(seat.id, seat);
        return seat.join(event);
      }
      case "away":
      case "back":
        return this.seats.get(event.player)?.setAway(event.type === "away");
      case "leave":
        return this.seats.get(event.player)?.leave(event.error ? errorOf(event.error) : undefined);
      case "evict":
        return this.close(new TickwireError("ROOM_FAILED", "another node has taken the room over"));
    }
  }

  now(): number {
    this.clockReads++;
    return this.#clock.now() - this.origin;
  }

  /** The lobby has checked the same, but the room may have changed since. Only a match has a filter. */
  checkJoin({ id, isSpectator }: Player, filter: Entries | null): void {
    if (this.closure) throw this.closure;
    const [isLocked, fits] = [this.isLocked && !isSpectator, this.meta.matches(filter ?? [])];
    if (!isLocked && fits) return;
    // It would try again, and make room after room.
    if (filter && id === 1 && !this.onSettled) {
      const cause = `the room that a match made ${isLocked ? "is locked" : "lacks the meta in its `where`"} after setup`;
      this.supervisor.report(this.describe("a match"), cause);
      throw new TickwireError("ROOM_FAILED", cause);
    }
    if (isLocked) throw new TickwireError("ROOM_LOCKED", "the room is locked");
    throw new TickwireError("NO_SUCH_ROOM", "the room's meta is not what was asked for");
  }

  enter(seat: Seat): void {
    (seat.player.isSpectator ? this.spectators : this.players).set(seat.id, seat.player);
    this.#joining.add(seat);
  }

  connect(seat: Seat): void {
    this.#joining.delete(seat);
    this.command({ connect: { player: seat.id } });
  }

  exit({ id }: Seat): void {
    this.players.delete(id);
    this.spectators.delete(id);
  }

  free({ id }: Seat): void {
    this.seats.delete(id);
    this.command({ free: { player: id } });
    if (this.seats.size === 0) this.#onEmpty?.();
  }

  broadcast(cmd: number, body: Writer, except: number): void {
    this.commands.broadcast(this.id, except, cmd, body);
    this.publisher?.noteMessage();
    if (this.#joining.size > 0) for (const seat of this.#joining) if (seat.id !== except) seat.send(cmd, 0, body);
  }

  tick(hz: number, step: (millis: number) => unknown): () => void {
    return this.timers.repeat(hz, hz, (time, millis, setsPace) => {
      if (setsPace) this.inputs?.advance(time);
      if (!this.closure) this.#runOrFail("a tick", () => step(millis));
      if (!this.publisher) this.commands.flush(this.id);
      else if (setsPace) this.publisher.beat(time, millis);
      else this.publisher.soon();
    });
  }

  takeInputs(hz: number, apply: (player: Player, input: unknown) => unknown): void {
    const { publisher } = this;
    if (!this.wire.input || !publisher) fail("BAD_ARGUMENT", "inputs needs a protocol with an input and a state");
    if (this.inputs) fail("ALREADY_REGISTERED", "the room takes inputs already");
    // A join tells the page of the rate.
    if (this.players.size > 0) fail("BAD_ARGUMENT", "call inputs in setup, before anyone has joined");
    // A player's first claim is older than its packet.
    publisher.keepHistory();
    const inputs = (this.inputs = new Inputs(this, hz, this.timers.gridStart(), apply));
    this.timers.repeat(hz, INPUTS_RANK, (time, millis, setsPace) => {
      if (!setsPace) return;
      inputs.advance(time);
      publisher.beat(time, millis);
    });
  }

  /** Runs the game's code for a player's packet. */
  actFor(seat: Seat, claim: number | undefined, work: () => unknown): unknown {
    this.#actor = { seat, claim };
    try {
      return work();
    } finally {
      this.#actor = undefined;
    }
  }

  seenBy(player: unknown, index: number): Map<unknown, unknown> {
    const [actor, publisher] = [this.#actor, this.publisher as Publisher];
    if (!actor || actor.seat.player !== player) {
      fail("BAD_ARGUMENT", "seenBy takes the player whose message or input is being handled, before any await");
    }
    const { seat, claim = Infinity } = actor;
    const entries = publisher.keepHistory().seenBy(seat.id, index, claim, this.now());
    seat.pilot?.owned?.putInto(entries, index, this.room.state as Record<string, unknown>);
    return entries;
  }

  /** Tells the lobby how the room stands. */
  offer(): void {
    this.command({ offer: { isLocked: this.isLocked, isClosing: !!this.closure, meta: this.meta.entries } });
  }

  command(command: RoomCommand): void {
    this.commands.add({ room: { room: this.id, command } });
  }

  /** Calls the listeners, each when the one before has finished. */
  emit(name: EventName, ...args: unknown[]): unknown {
    const call = (listener: Listener): unknown => listener(...(args as never[]));
    return [...this.listeners[name]].reduce((last: unknown, listener) => after(last, () => call(listener)), undefined);
  }

  notify(name: EventName, ...args: unknown[]): Promise<void> | undefined {
    const what = (): string => this.describe(`"${name}"`);
    return this.run(() => this.emit(name, ...args), { what, failed: (error) => this.supervisor.report(what(), error) });
  }

  /** Runs the game's code, which may change the state. */
  run(work: () => unknown, outcome: Outcome): Promise<void> | undefined {
    const { publisher } = this;
    const running = this.supervisor.run(work, outcome);
    publisher?.touch();
    if (publisher) void running?.then(() => publisher.touch());
    return running;
  }

  /** Is logged once, since a player can cause it at will. */
  unhandled(name: string): TickwireError {
    const error = new TickwireError("UNKNOWN_COMMAND", `the room has no handler for "${name}"`);
    this.reportOnce(`"${name}"`, error);
    return error;
  }

  reportOnce(what: string, thrown: unknown): void {
    if (!this.#reported.has(what)) this.supervisor.report(this.describe(what), thrown);
    this.#reported.add(what);
  }

  fail(what: string, thrown: unknown): void {
    this.supervisor.report(this.describe(what), thrown);
    this.close(new TickwireError("ROOM_FAILED", "the room's code failed; the server's log says why"));
  }

  describe(what: string): string {
    return `${what} in ${this.#definition.protocol.name} room ${JSON.stringify(this.code)}`;
  }

  /** Sends everyone away. The room ends when their seats are free. */
  close(error?: TickwireError): void {
    if (this.closure) return;
    this.closure = error ?? new TickwireError("NO_SUCH_ROOM", "the room has closed");
    this.timers.stop();
    this.offer();
    this.onSettled?.();
    for (const seat of this.seats.values()) seat.dismiss(error);
  }

  /** Resolves when "close" has finished. */
  end(error?: TickwireError): Promise<void> {
    return (this.#ending ??= this.#end(error));
  }

  async #end(error: TickwireError | undefined): Promise<void> {
    this.close(error);
    await this.opening;
    if (this.seats.size > 0) await new Promise<void>((resolve) => (this.#onEmpty = resolve));
    this.publisher?.stop();
    await this.notify("close");
    this.command("done");
  }

  #runOrFail(name: string, work: () => unknown): void {
    void this.run(work, { what: () => this.describe(name), failed: (thrown) => this.fail(name, thrown) });
  }
}

/** Goes on at once unless `value` is a promise. */
function after(value: unknown, next: (value: unknown) => unknown): unknown {
  return isPromise(value) ? value.then(next) : next(value);
}
