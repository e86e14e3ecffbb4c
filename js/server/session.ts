import { fail, TickwireError } from "../codec/error.ts";
import type { Reader } from "../codec/reader.ts";
import type { Writer } from "../codec/writer.ts";
import { FAILED, INPUT, JOINED, PREDICT, SEEN, writeFailed, writeJoined } from "../protocol/wire.ts";
import { Pilot } from "./action/pilot.ts";
import { failureOf, newWriter, type Sequel } from "./commands.ts";
import type { HostedRoom } from "./hosted-room.ts";
import type { Seat } from "./seat.ts";

/**
 * One unbroken stream of packets between a page and its seat.
 * @internal
 */
export class Session {
  /** What the addon knows it by. */
  readonly id: number;
  readonly seat: Seat;
  /** From their first input or claim on. */
  pilot: Pilot | undefined;
  /** A shutdown has stopped it, and the room has been through all that it brought. */
  isParked = false;
  readonly #room: HostedRoom;
  /** What it is sent until the room has taken it. That is dropped if the room refuses it. */
  #withheld: [cmd: number, body: Writer][] | undefined = [];
  #isOver = false;
  /** The queues that hold its sender back. */
  readonly #holds = new Set<string>();

  constructor(room: HostedRoom, seat: Seat, id: number) {
    this.#room = room;
    this.seat = seat;
    this.id = id;
    room.sessions.set(id, this);
  }

  /** Whether it is sent the state. */
  get isPresent(): boolean {
    return !this.#withheld && !this.#isOver;
  }

  get inputHz(): number {
    return this.seat.player.isSpectator ? 0 : (this.#room.inputs?.hz ?? 0);
  }

  startPilot(): Pilot {
    return (this.pilot ??= new Pilot(this.#room, this, this.inputHz));
  }

  receive(cmd: number, seq: number, body: Reader): void {
    if (cmd !== INPUT && cmd !== PREDICT && cmd !== SEEN) {
      return this.seat.receive(this, { cmd, seq, body, claim: this.pilot?.claim });
    }
    // Not through the seat's queue, since inputs go on while a handler awaits.
    if (this.seat.isDismissed) return;
    try {
      if (!this.isPresent) fail("BAD_MESSAGE", "the join has not finished");
      this.startPilot().receive(cmd, body);
    } catch (error) {
      this.seat.dismiss(new TickwireError("BAD_MESSAGE", (error as Error).message));
    }
  }

  send(cmd: number, seq: number, body: Writer): void {
    if (this.#withheld) return void this.#withheld.push([cmd, body]);
    if (this.#isOver) return;
    this.#room.commands.send(this.#room.id, this.id, cmd, seq, body);
    this.#room.publisher?.noteMessage();
  }

  hold(queue: string, isHeld: boolean): void {
    if (this.#isOver || this.#holds.has(queue) === isHeld) return;
    this.#holds[isHeld ? "add" : "delete"](queue);
    const key = { room: this.#room.id, player: this.id };
    this.#room.commands.add(this.#holds.size > 0 ? { pause: key } : { resume: key });
  }

  /** Lets what was withheld leave, and tells the page where it is. */
  welcome(): void {
    if (this.#isOver) return;
    const [room, { id: player, turn }] = [this.#room, this.seat];
    for (const [cmd, body] of this.#connect(player)) this.send(cmd, 0, body);
    const { code, origin, history } = room;
    const joined = { player, code, origin, time: room.now(), inputHz: this.inputHz, turn, history };
    this.send(JOINED, 0, writeJoined(newWriter(), joined));
    room.publisher?.soon();
  }

  /** Ends it so that the page stays away. */
  close(error: TickwireError | undefined): void {
    if (this.#isOver) return;
    this.#room.publisher?.settle(this.seat.isDismissed);
    this.#connect();
    // A close frame has too little space for the game's code and words.
    if (error) this.send(FAILED, 0, writeFailed(newWriter(), { about: 0, error }));
    this.#end(error);
  }

  /** Ends it so that the page tries to come back. */
  drop(error: TickwireError | undefined, sequel?: Sequel): void {
    if (this.#isOver) return;
    this.#room.publisher?.settle(false);
    this.#connect();
    this.#end(error, sequel);
  }

  #end(error: TickwireError | undefined, then?: Sequel): void {
    for (const queue of this.#holds) this.hold(queue, false);
    this.#isOver = true;
    this.#room.sessions.delete(this.id);
    this.#room.command({ disconnect: { player: this.id, error: error && failureOf(error), then } });
    this.pilot?.close();
  }

  /** Returns what was withheld. */
  #connect(seat?: number): [cmd: number, body: Writer][] {
    const withheld = this.#withheld;
    this.#withheld = undefined;
    this.#room.arriving.delete(this);
    if (withheld) this.#room.command({ connect: { player: this.id, seat } });
    return withheld ?? [];
  }
}

/**
 * Ends a session that has no seat.
 * @internal
 */
export function turnAway(room: HostedRoom, player: number, error: TickwireError): void {
  // A disconnect lets go of the messages that wait for the state.
  room.publisher?.settle(false);
  room.command({ connect: { player, seat: undefined } });
  room.command({ disconnect: { player, error: failureOf(error) } });
}
