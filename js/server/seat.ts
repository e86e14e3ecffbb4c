import { TickwireError, type ErrorCode } from "../codec/error.ts";
import { Reader } from "../codec/reader.ts";
import { ENCODING, LEAVE, readBody, type Wire } from "../protocol/wire.ts";
import { dispatch, readMessage, type Packet } from "./dispatch.ts";
import { fromBase64, type Entries, type EventOf } from "./events.ts";
import type { HostedRoom } from "./hosted-room.ts";
import { Player } from "./player.ts";
import { Queue } from "./queue.ts";
import { Session } from "./session.ts";

/** These end a session through no choice or fault of the player's, as does a page that is left. */
const MISHAPS: readonly ErrorCode[] = ["RESUME_FAILED", "TOO_SLOW", "IDLE_TIMEOUT", "SERVER_FULL"];

/** @internal */
export interface Occupant {
  readonly id: number;
  readonly isSpectator: boolean;
  readonly identity: unknown;
  /** With none, the seat cannot be rejoined. */
  readonly tokenHash: string | undefined;
}

/**
 * One player's stay in a room, from the join to the freeing of their seat. Its events run one after another.
 * @internal
 */
export class Seat {
  readonly id: number;
  readonly wire: Wire;
  readonly player: Player;
  readonly tokenHash: string | undefined;
  identity: unknown;
  session: Session | undefined;
  /** "joining" and "leaving" last while the game's listeners run. */
  stage: "waiting" | "joining" | "seated" | "leaving" = "waiting";
  /** How many pages have had it. */
  turn = 1;
  /** On the room's clock. */
  awaySince: number | undefined;
  /** Whether the room has ended their stay, and so starts nothing more of theirs. */
  isDismissed = false;
  /** What a shutdown has kept from its handlers. */
  readonly unhandled: [Session | undefined, Packet][] = [];
  readonly #room: HostedRoom;
  readonly #queue: Queue;
  #isBackedUp = false;
  #cancelExpiry: (() => void) | undefined;

  constructor(room: HostedRoom, { id, isSpectator, identity, tokenHash }: Occupant) {
    this.#room = room;
    this.id = id;
    this.wire = room.wire;
    this.identity = identity;
    this.tokenHash = tokenHash;
    this.player = new Player(this, isSpectator);
    this.#queue = new Queue((isPaused) => {
      this.#isBackedUp = isPaused;
      this.session?.hold("messages", isPaused);
    });
    room.seats.set(id, this);
  }

  get isAway(): boolean {
    return this.awaySince !== undefined;
  }

  /** Whether the game has taken them, and not sent them away. */
  get isHeld(): boolean {
    return this.stage === "seated" && !this.isDismissed;
  }

  /** Whether nothing of theirs is running or still to come. */
  get isAtRest(): boolean {
    return this.#queue.isIdle && (this.session?.isParked ?? true);
  }

  join({ join, filter }: EventOf<"join">): void {
    const session = (this.session = new Session(this.#room, this, this.id));
    this.#queue.add(() => this.#room.opening);
    this.#queue.add(() => this.#join(session, join, filter));
  }

  /** Gives the seat to a new session, and ends the one that has it with `eviction`. */
  rejoin(id: number, identity: unknown, eviction: TickwireError): void {
    const [room, earlier] = [this.#room, this.session];
    const session = (this.session = new Session(room, this, id));
    session.hold("messages", this.#isBackedUp);
    this.#cancelExpiry?.();
    earlier?.close(eviction);
    this.#queue.add(() => this.#goAway());
    this.#queue.add(() => {
      if (session !== this.session || this.isDismissed) return undefined;
      this.identity = identity;
      room.arriving.add(session);
      const listening = this.#comeBack(true);
      if (listening) return listening.then(() => session.welcome());
      session.welcome();
      return undefined;
    });
  }

  /** Goes on from a save, once the room has opened. */
  restore(unhandled: Packet[], isLeaving: boolean): void {
    this.#queue.add(() => this.#room.opening);
    if (isLeaving) return this.dismiss(new TickwireError("RESUME_FAILED", "the server stopped as they came or went"));
    for (const packet of unhandled) this.receive(this.session, packet);
    this.#queue.add(() => (this.session ? this.#goAway() : this.#keep(undefined)));
  }

  receive(session: Session | undefined, packet: Packet): void {
    this.#add(session, () => (this.isDismissed ? undefined : this.#handle(session, packet)));
  }

  setAway(session: Session, isAway: boolean): void {
    this.#add(session, () => {
      if (session !== this.session) return undefined;
      return isAway ? this.#goAway() : this.#comeBack(false);
    });
  }

  /** Their session is over. What it brought is handled first. */
  lose(session: Session, error: TickwireError | undefined): void {
    const room = this.#room;
    // A page that never heard of its seat cannot come back for it.
    const knowsSeat = session.isPresent || this.stage === "seated";
    // No step may come to run the inputs that this would wait behind.
    if (room.isStopping) session.pilot?.close();
    this.#add(session, () => {
      if (session !== this.session) return undefined;
      if (room.isMoving && error?.code === "SHUTTING_DOWN") return void (session.isParked = true);
      const isKept = knowsSeat && room.keepsSeats && (!error || MISHAPS.includes(error.code));
      return isKept ? this.#keep(error) : this.#leave(error);
    });
  }

  /** Not at once, so that the code which calls this is done, and has sent all, before "leave". */
  dismiss(error: TickwireError | undefined): void {
    if (this.isDismissed) return;
    this.isDismissed = true;
    queueMicrotask(() => {
      this.session?.pilot?.close();
      this.#queue.add(() => this.#leave(error));
    });
  }

  /** Frees the seat here with no word to the game, since it goes on in a save. */
  abandon(error: TickwireError): void {
    [this.isDismissed, this.stage] = [true, "leaving"];
    queueMicrotask(() => {
      this.session?.drop(error);
      this.#room.free(this);
    });
  }

  #add(session: Session | undefined, task: () => Promise<void> | undefined): void {
    if (session?.pilot) session.pilot.after(() => this.#queue.add(task));
    else this.#queue.add(task);
  }

  #join(session: Session, encoded: string, filter: Entries | null): Promise<void> | undefined {
    const room = this.#room;
    if (room.isMoving) {
      this.abandon(new TickwireError("SHUTTING_DOWN", "the server is shutting down"));
      return undefined;
    }
    let value: unknown;
    try {
      room.checkJoin(this.player, filter);
      value = readBody(new Reader(fromBase64(encoded), ENCODING), this.wire.join);
    } catch (error) {
      return this.#leave(error as TickwireError);
    }
    this.stage = "joining";
    room.enter(this);
    room.arriving.add(session);
    const what = (): string => room.describe('"join"');
    return room.run(() => room.emit("join", this.player, value), {
      what,
      done: () => {
        if (this.stage === "joining") this.stage = "seated";
        if (!this.player.isSpectator) room.endReservation();
        if (!this.isDismissed) session.welcome();
      },
      failed: (thrown) => void this.#leave(room.supervisor.explain(what(), thrown, "REQUEST_FAILED")),
    });
  }

  #handle(session: Session | undefined, packet: Packet): Promise<void> | undefined {
    if (this.#room.isMoving) return void this.unhandled.push([session, packet]);
    if (packet.cmd === LEAVE) return this.#leave(undefined);
    const message = readMessage(this.wire, packet);
    return message instanceof Error ? this.#leave(message) : dispatch(this.#room, this, session, packet, message);
  }

  #goAway(): Promise<void> | undefined {
    if (this.isAway || !this.isHeld) return undefined;
    this.awaySince = this.#room.now();
    this.#room.countPresent();
    return this.#room.notify("away", this.player);
  }

  #comeBack(isRejoin: boolean): Promise<void> | undefined {
    if (!this.isAway || !this.isHeld) return undefined;
    this.awaySince = undefined;
    this.#room.countPresent();
    return this.#room.notify("back", this.player, isRejoin);
  }

  /** Holds the seat with no session, for what is left of its time. */
  #keep(error: TickwireError | undefined): Promise<void> | undefined {
    if (!this.isHeld) return undefined;
    const room = this.#room;
    const left = room.keepSeat - (room.now() - (this.awaySince ?? room.now()));
    const expiry = new TickwireError(
      "RESUME_FAILED",
      `they did not come back within the keepSeat of ${room.keepSeat} ms`,
    );
    if (left <= 0) return this.#leave(this.session ? error : expiry);
    this.session?.drop(error, { keep: this.id });
    this.session = undefined;
    this.#cancelExpiry = room.timers.after(left, () => this.dismiss(expiry));
    return this.#goAway();
  }

  #leave(error: TickwireError | undefined): Promise<void> | undefined {
    if (this.stage === "leaving") return undefined;
    const [room, hasJoined] = [this.#room, this.stage === "seated"];
    this.session?.close(error);
    // Closing sends the last state, on which the room may have failed.
    if (room.isAbandoned) return undefined;
    room.publisher?.settle(false);
    [this.isDismissed, this.stage, this.session] = [true, "leaving", undefined];
    this.#cancelExpiry?.();
    room.exit(this);
    const leaving = hasJoined ? room.notify("leave", this.player, error) : undefined;
    if (leaving) return leaving.then(() => room.free(this));
    room.free(this);
    return undefined;
  }
}
