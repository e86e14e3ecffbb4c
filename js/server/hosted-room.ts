import { isPromise } from "../client/events.ts";
import { describe, fail, TickwireError } from "../codec/error.ts";
import { Reader } from "../codec/reader.ts";
import type { Writer } from "../codec/writer.ts";
import { ENCODING, readBody, type Wire } from "../protocol/wire.ts";
import { Inputs } from "./action/inputs.ts";
import type { Clock } from "./clock.ts";
import { failureOf, type Commands, type RoomCommand } from "./commands.ts";
import type { RoomDefinition } from "./definition.ts";
import { join, rejoin } from "./entrance.ts";
import { errorOf, fromBase64, type Entries, type EventOf, type RoomEvent } from "./events.ts";
import { Meta } from "./meta.ts";
import type { Player } from "./player.ts";
import { Random } from "./random.ts";
import { Room, type RoomEvents } from "./room.ts";
import { Checkpoints } from "./saves/checkpoints.ts";
import { suspend } from "./saves/suspend.ts";
import type { Seat } from "./seat.ts";
import type { Session } from "./session.ts";
import { Publisher } from "./state/publisher.ts";
import type { Outcome, Supervisor } from "./supervisor.ts";
import { TickTimes } from "./tick-times.ts";
import { Timers } from "./timers.ts";

/**
 * What a server gives each of its rooms.
 * @internal
 */
export interface Services {
  readonly commands: Commands;
  readonly supervisor: Supervisor;
  readonly clock: Clock;
  readonly savesRooms: boolean;
  /** 32 bytes for a room's `random`. */
  seed(): Uint8Array;
  beforeSubmit(step: () => void): void;
}

/**
 * The seat that keeps a room open which the server has made.
 * @internal
 */
export const RESERVATION = 0;
/** How long such a room waits for its first player. */
const RESERVED_MILLIS = 5 * 60_000;
const DEFAULT_KEEP_SEAT = 5 * 60_000;
/** How often a room that fails goes back to its checkpoint. */
const MAX_RESTORES = 3;
const DEFAULT_REWIND = 500;
/**
 * A tick of more hz than this runs the inputs' steps, so that nothing moves between two updates. A slower one, such as a
 * round's clock, leaves the pace to the inputs.
 */
const INPUTS_RANK = 9;

type EventName = keyof RoomEvents;
type Listener = (...args: never[]) => unknown;

/**
 * A room's life: it opens or is restored, seats players, and closes or is saved away. The game sees it through a `Room`.
 * @internal
 */
export class HostedRoom {
  readonly id: number;
  readonly code: string;
  readonly wire: Wire;
  readonly commands: Commands;
  readonly supervisor: Supervisor;
  readonly definition: RoomDefinition;
  readonly version: number;
  readonly keepSeat: number;
  readonly room: Room;
  readonly meta: Meta;
  readonly timers: Timers;
  readonly tickTimes = new TickTimes();
  /** If the protocol declares a state. */
  readonly publisher: Publisher | undefined;
  /** If the server has a store. */
  readonly checkpoints: Checkpoints | undefined;
  readonly seats = new Map<number, Seat>();
  readonly sessions = new Map<number, Session>();
  /** Those that the game knows of and the addon does not yet, which leaves them out of broadcasts. */
  readonly arriving = new Set<Session>();
  readonly players = new Map<number, Player>();
  readonly spectators = new Map<number, Player>();
  readonly handlers = new Map<string, { run: (player: Player, value: unknown) => unknown; spectators: boolean }>();
  readonly listeners: Record<EventName, Set<Listener>> = {
    join: new Set(),
    away: new Set(),
    back: new Set(),
    leave: new Set(),
    close: new Set(),
    suspend: new Set(),
  };
  /** What the server's clock read when the room's read 0. */
  origin: number;
  random: Random;
  /** It changes when the room goes back to a checkpoint. */
  history = 0;
  /** Pending while `create` or `setup` awaits. */
  opening: Promise<void> | undefined;
  /** Why it takes nobody any more. */
  closure: TickwireError | undefined;
  isLocked = false;
  isRestored = false;
  isStopping = false;
  /** It has stopped here without ending, and goes on from its save. */
  isAbandoned = false;
  /** How many of the game's functions are awaiting something. */
  running = 0;
  clockReads = 0;
  inputs: Inputs | undefined;
  readonly #clock: Clock;
  #isDeserted = false;
  #hasOpened = false;
  /** Whether the addon has heard how the restore went. */
  #hasAnswered = false;
  #wasReserved = false;
  #cancelReservation: (() => void) | undefined;
  #farewell: Promise<void> | undefined;
  readonly #reported = new Set<string>();
  /** Whose message or input the game's code is handling right now. */
  #actor: { seat: Seat; claim: number | undefined } | undefined;
  #onEmpty: (() => void) | undefined;
  #ending: Promise<void> | undefined;

  constructor(definition: RoomDefinition, { room: id, code }: EventOf<"open" | "restore">, services: Services) {
    const { maxRewind = DEFAULT_REWIND, keepSeat = DEFAULT_KEEP_SEAT, version = 1 } = definition.options;
    this.definition = definition;
    this.version = version;
    this.keepSeat = keepSeat;
    this.#clock = services.clock;
    this.id = id;
    this.code = code;
    this.wire = definition.protocol.wire;
    this.commands = services.commands;
    this.supervisor = services.supervisor;
    this.origin = services.clock.now();
    this.meta = new Meta(this.wire, () => this.offer());
    this.timers = new Timers(services.clock, (what, work) => this.#runOrFail(what, work));
    this.publisher =
      this.wire.state.length > 0 ? new Publisher(this, definition.rules, maxRewind, services) : undefined;
    this.checkpoints = services.savesRooms ? new Checkpoints(this, services.clock) : undefined;
    this.random = new Random(services.seed());
    this.room = new Room(this);
  }

  get isReserved(): boolean {
    return this.#cancelReservation !== undefined;
  }

  /** Whether it is being saved away, or has been. */
  get isMoving(): boolean {
    return this.isAbandoned || (this.isStopping && this.checkpoints !== undefined && !this.closure);
  }

  get keepsSeats(): boolean {
    return !this.closure && (this.isMoving || !this.isStopping);
  }

  open({ meta, options: encoded }: EventOf<"open">): void {
    let options: unknown;
    try {
      this.meta.load(meta);
      options = readBody(new Reader(fromBase64(encoded), ENCODING), this.wire.options);
    } catch (error) {
      return this.close(new TickwireError("BAD_MESSAGE", (error as Error).message));
    }
    this.start(() => this.definition.options.create?.(options as never));
  }

  /** Runs `setup` on the state that `makeState` gives, and then `opened`. */
  start(makeState: () => unknown, opened?: () => void): void {
    const { setup } = this.definition.options;
    const setUp = (state: unknown): unknown => (this.closure ? undefined : setup(Object.assign(this.room, { state })));
    const name = this.isRestored ? "migrate or setup" : "create or setup";
    const what = (): string => this.describe(name);
    const failed = (thrown: unknown): void => {
      if (!this.isRestored) return this.close(this.supervisor.explain(what(), thrown, "REQUEST_FAILED", "ROOM_FAILED"));
      const isOurs = thrown instanceof TickwireError && thrown.code === "RESTORE_FAILED";
      this.fail(name, thrown, isOurs ? thrown.message : `${name} failed; the server's log says why`);
    };
    const done = (): void => {
      this.#hasOpened = true;
      if (this.isAbandoned) return;
      this.publisher?.start();
      if (!this.closure) this.checkpoints?.start();
      opened?.();
    };
    const opening = this.supervisor.run(() => after(makeState(), setUp), { what, done, failed });
    this.opening = opening?.then(() => (this.opening = undefined));
  }

  answerRestore(error: TickwireError | undefined): void {
    if (this.isRestored && !this.#hasAnswered) this.command({ restored: { error: error && failureOf(error) } });
    this.#hasAnswered = true;
  }

  handle(event: RoomEvent): void {
    const session = "player" in event ? this.sessions.get(event.player) : undefined;
    switch (event.type) {
      case "join":
        return join(this, event);
      case "rejoin":
        return rejoin(this, event);
      case "away":
      case "back":
        return session?.seat.setAway(session, event.type === "away");
      case "leave":
        return session?.seat.lose(session, event.error ? errorOf(event.error) : undefined);
      case "giveWay": {
        const error = new TickwireError("RESUME_FAILED", "the server was full, and the absent player gave way");
        if (event.seat === null) return this.close(error);
        const seat = this.seats.get(event.seat);
        return seat?.session ? undefined : seat?.dismiss(error);
      }
      case "saved":
        return this.checkpoints?.answered(event);
      case "unsaved":
        return this.checkpoints?.forget();
      case "evict": {
        const cause = "another node has taken the room over";
        if (this.checkpoints) return this.abandon(new TickwireError("RESUME_FAILED", cause));
        return this.close(new TickwireError("ROOM_FAILED", cause));
      }
    }
  }

  /** Keeps it open for its first player. */
  reserve(): void {
    this.#wasReserved = true;
    this.#cancelReservation = this.timers.after(RESERVED_MILLIS, () => this.endReservation());
    if (!this.keepsSeats) this.endReservation();
  }

  endReservation(): void {
    if (this.#cancelReservation) this.command({ free: { player: RESERVATION } });
    this.#cancelReservation?.();
    this.#cancelReservation = undefined;
  }

  save(): Promise<void> {
    const saving =
      this.checkpoints?.save() ?? Promise.reject(new TickwireError("SAVE_FAILED", "the server has no store"));
    // A failing store is logged, and must not end the process through a call that nobody awaits.
    const settled = saving.catch(() => undefined);
    this.#clock.expect?.(settled);
    return saving;
  }

  now(): number {
    this.clockReads++;
    return this.timers.now() - this.origin;
  }

  /** The lobby has checked the same, but the room may have changed since. Only a match has a filter. */
  checkJoin({ id, isSpectator }: Player, filter: Entries | null): void {
    if (this.closure) throw this.closure;
    const [isLocked, fits] = [this.isLocked && !isSpectator, this.meta.matches(filter ?? [])];
    if (!isLocked && fits) return;
    // It would try again, and make room after room.
    if (filter && id === 1 && !this.#wasReserved) {
      const cause = `the room that a match made ${isLocked ? "is locked" : "lacks the meta in its `where`"} after setup`;
      this.supervisor.report(this.describe("a match"), cause);
      throw new TickwireError("ROOM_FAILED", cause);
    }
    if (isLocked) throw new TickwireError("ROOM_LOCKED", "the room is locked");
    throw new TickwireError("NO_SUCH_ROOM", "the room's meta is not what was asked for");
  }

  enter(seat: Seat): void {
    (seat.player.isSpectator ? this.spectators : this.players).set(seat.id, seat.player);
    if (this.#isDeserted) this.countPresent();
  }

  exit({ id }: Seat): void {
    this.players.delete(id);
    this.spectators.delete(id);
    this.countPresent();
  }

  /** A room whose players are all away is hidden from strangers. */
  countPresent(): void {
    const isDeserted = this.players.size > 0 && [...this.players.values()].every((player) => player.isAway);
    if (isDeserted === this.#isDeserted) return;
    this.#isDeserted = isDeserted;
    this.offer();
  }

  free({ id }: Seat): void {
    if (this.seats.delete(id)) this.command({ free: { player: id } });
    if (this.seats.size === 0) this.#onEmpty?.();
  }

  broadcast(cmd: number, body: Writer, except: number | undefined): void {
    const excepted = except === undefined ? undefined : this.seats.get(except)?.session;
    this.commands.broadcast(this.id, excepted?.id ?? 0, cmd, body);
    this.publisher?.noteMessage();
    if (this.arriving.size > 0)
      for (const session of this.arriving) if (session !== excepted) session.send(cmd, 0, body);
  }

  tick(hz: number, step: (millis: number) => unknown): () => void {
    return this.timers.repeat(hz, hz, (time, millis, setsPace) => {
      const start = performance.now();
      if (setsPace) this.inputs?.advance(time);
      if (!this.closure) this.#runOrFail("a tick", () => step(millis));
      if (setsPace) this.tickTimes.add(start);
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
    if (this.#hasOpened && this.players.size > 0)
      fail("BAD_ARGUMENT", "call inputs in setup, before anyone has joined");
    // A player's first claim is older than its packet.
    publisher.keepHistory();
    const inputs = (this.inputs = new Inputs(this, hz, this.timers.gridStart(), apply));
    this.timers.repeat(hz, INPUTS_RANK, (time, millis, setsPace) => {
      if (!setsPace) return;
      const start = performance.now();
      inputs.advance(time);
      this.tickTimes.add(start);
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
    const entries = publisher.keepHistory().seenBy(seat.session?.id ?? seat.id, index, claim, this.now());
    seat.session?.pilot?.owned?.putInto(entries, index, this.room.state as Record<string, unknown>);
    return entries;
  }

  /** Tells the lobby how the room stands. */
  offer(): void {
    const [{ isLocked, closure, meta }, isDeserted] = [this, this.#isDeserted];
    this.command({ offer: { isLocked, isClosing: !!closure, isDeserted, meta: meta.entries } });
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
    const { publisher, checkpoints } = this;
    const calls = checkpoints?.calls;
    const running = this.supervisor.run(work, outcome);
    publisher?.touch();
    if (!running) return undefined;
    this.running++;
    return running.then(() => {
      this.running--;
      publisher?.touch();
      // A `save()` has caught this work half done, such as a "leave" that a restore would run again.
      if (checkpoints?.calls !== calls) checkpoints?.followUp();
    });
  }

  reportOnce(what: string, thrown: unknown): void {
    if (!this.#reported.has(what)) this.supervisor.report(this.describe(what), thrown);
    this.#reported.add(what);
  }

  /** `refusal` is what the players are told if this keeps the room from being restored. */
  fail(what: string, thrown: unknown, refusal = "the saved state does not fit; the server's log says why"): void {
    const isRestoring = !this.closure && this.isRestored && !this.#hasAnswered;
    // Under `tickwire dev` the state's shape changes with every other edit, and the game starts again.
    const startsAgain = isRestoring && isUnderDev();
    if (startsAgain) console.warn(`The save is set aside, since ${this.describe(what)} failed: ${describe(thrown)}`);
    else this.supervisor.report(this.describe(what), thrown);
    if (this.closure) return;
    if (isRestoring) {
      if (startsAgain) this.command({ store: "setAside" });
      this.answerRestore(new TickwireError(startsAgain ? "NO_SUCH_ROOM" : "RESTORE_FAILED", refusal));
      return this.abandon(new TickwireError("RESUME_FAILED", "the room was not restored"));
    }
    if (this.checkpoints?.hasSave && this.checkpoints.failures < MAX_RESTORES) {
      this.command({ store: "countFailure" });
      return this.abandon(new TickwireError("RESUME_FAILED", "the room failed, and goes back to its checkpoint"));
    }
    this.close(new TickwireError("ROOM_FAILED", "the room's code failed; the server's log says why"), "setAside");
  }

  describe(what: string): string {
    // Only the declared members of a save can be checked against the edited code.
    const isSuspect = this.isRestored && this.#hasAnswered && isUnderDev();
    const hint = isSuspect ? " (from a save: if `create` has changed since, start a new room)" : "";
    return `${what} in ${this.definition.protocol.name} room ${JSON.stringify(this.code)}${hint}`;
  }

  /** The server is shutting down, and the room has until `deadline`. */
  stop(deadline: number): void {
    this.isStopping = true;
    if (this.checkpoints) return void suspend(this, this.checkpoints, this.#clock, deadline);
    this.endReservation();
    const shutdown = new TickwireError("SHUTTING_DOWN", "the server is shutting down");
    for (const seat of this.seats.values()) if (!seat.session) seat.dismiss(shutdown);
  }

  /** Sends everyone away. The room ends when their seats are free. */
  close(error?: TickwireError, fate: "delete" | "setAside" = "delete"): void {
    if (this.closure) return;
    if (this.checkpoints) this.command({ store: fate });
    this.#shut(error ?? new TickwireError("NO_SUCH_ROOM", "the room has closed"));
    for (const seat of this.seats.values()) seat.dismiss(error);
  }

  /** Stops the room here, and leaves its save for a restore. The pages try to come back. */
  abandon(error: TickwireError): void {
    if (this.closure) return;
    this.isAbandoned = true;
    this.publisher?.stop();
    this.#shut(error);
    for (const seat of this.seats.values()) seat.abandon(error);
  }

  #shut(closure: TickwireError): void {
    this.closure = closure;
    this.timers.stop();
    this.checkpoints?.stop("the room has stopped");
    this.answerRestore(closure);
    this.offer();
    this.endReservation();
  }

  /** A room that was told "suspend" and then ends after all is told "close" too. */
  sayFarewell(event: "close" | "suspend"): Promise<void> | undefined {
    if (event === "close") return this.notify(event);
    return (this.#farewell ??= Promise.resolve(this.notify(event)));
  }

  /** Resolves when "close" has finished. */
  end(error?: TickwireError): Promise<void> {
    return (this.#ending ??= this.#end(error));
  }

  async #end(error: TickwireError | undefined): Promise<void> {
    // With an error the addon has stopped, and so the save stays.
    if (error && this.checkpoints?.hasSave) this.abandon(error);
    this.close(error);
    await this.opening;
    if (this.seats.size > 0) await new Promise<void>((resolve) => (this.#onEmpty = resolve));
    this.publisher?.stop();
    await this.sayFarewell(this.isAbandoned ? "suspend" : "close");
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

function isUnderDev(): boolean {
  return process.env.TICKWIRE_DEV === "1";
}
