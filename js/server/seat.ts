import { fail, TickwireError } from "../codec/error.ts";
import { Reader } from "../codec/reader.ts";
import type { Writer } from "../codec/writer.ts";
import {
  ENCODING,
  FAILED,
  FIRST_GAME_CMD,
  INPUT,
  JOINED,
  PREDICT,
  SEEN,
  LEAVE,
  readBody,
  writeBody,
  writeFailed,
  writeJoined,
} from "../protocol/wire.ts";
import type { Command, Wire } from "../protocol/wire.ts";
import { Pilot } from "./action/pilot.ts";
import { failureOf, newWriter } from "./commands.ts";
import { fromBase64, type Entries, type EventOf } from "./events.ts";
import { unpackIdentity } from "./hooks.ts";
import type { HostedRoom } from "./hosted-room.ts";
import { Player } from "./player.ts";
import { Queue } from "./queue.ts";

/**
 * One player's stay in a room, from the join to the freeing of their seat.
 * @internal
 */
export class Seat {
  readonly id: number;
  readonly wire: Wire;
  readonly player: Player;
  isAway = false;
  /** Whether the room has ended their stay, and so starts nothing more of theirs. */
  isDismissed = false;
  /** From their first input or claim on. */
  pilot: Pilot | undefined;
  readonly #room: HostedRoom;
  readonly #queue: Queue;
  /** What they are sent during "join". It is dropped if that refuses them. */
  #withheld: [cmd: number, body: Writer][] | undefined = [];
  /** Whether the game has taken them, and so hears of their leaving. */
  #hasJoined = false;
  #isGone = false;
  /** How many of their queues hold them back. */
  #pauses = 0;

  constructor(room: HostedRoom, { player: id, identity, isSpectator }: EventOf<"join">) {
    this.#room = room;
    this.id = id;
    this.wire = room.wire;
    this.player = new Player(this, unpackIdentity(identity), isSpectator);
    this.#queue = new Queue((isPaused) => this.#setPaused(isPaused));
  }

  get inputHz(): number {
    return this.player.isSpectator ? 0 : (this.#room.inputs?.hz ?? 0);
  }

  /** Whether they are sent the state. */
  get isPresent(): boolean {
    return !this.#withheld && !this.#isGone;
  }

  join({ join, filter }: EventOf<"join">): void {
    this.#queue.add(() => this.#room.opening);
    this.#queue.add(() => this.#join(join, filter));
  }

  receive(cmd: number, seq: number, body: Reader): void {
    if (cmd === INPUT || cmd === PREDICT || cmd === SEEN) return this.#steer(cmd, body);
    const claim = this.pilot?.claim;
    this.#add(() => (this.isDismissed ? undefined : this.#handle(cmd, seq, body, claim)));
  }

  setAway(isAway: boolean): void {
    this.#add(() => {
      this.isAway = isAway;
      return this.isDismissed ? undefined : this.#room.notify(isAway ? "away" : "back", this.player);
    });
  }

  /** Their session is over. What they sent is handled first. */
  leave(error: TickwireError | undefined): void {
    this.#add(() => this.#leave(error));
  }

  /** Not at once, so that the code which calls this is done, and has sent all, before "leave". */
  dismiss(error: TickwireError | undefined): void {
    if (this.isDismissed) return;
    this.isDismissed = true;
    queueMicrotask(() => {
      this.pilot?.close();
      this.leave(error);
    });
  }

  send(cmd: number, seq: number, body: Writer): void {
    if (this.#withheld) return void this.#withheld.push([cmd, body]);
    if (this.#isGone) return;
    this.#room.commands.send(this.#room.id, this.id, cmd, seq, body);
    this.#room.publisher?.noteMessage();
  }

  #add(task: () => Promise<void> | undefined): void {
    if (this.pilot) this.pilot.after(() => this.#queue.add(task));
    else this.#queue.add(task);
  }

  #setPaused(isPaused: boolean): void {
    const key = { room: this.#room.id, player: this.id };
    this.#pauses += isPaused ? 1 : -1;
    this.#room.commands.add(this.#pauses > 0 ? { pause: key } : { resume: key });
  }

  /** Not through the queue, since inputs go on while a handler awaits. */
  #steer(cmd: number, body: Reader): void {
    if (this.isDismissed) return;
    try {
      if (!this.isPresent) fail("BAD_MESSAGE", "the join has not finished");
      (this.pilot ??= new Pilot(this.#room, this, (isPaused) => this.#setPaused(isPaused))).receive(cmd, body);
    } catch (error) {
      this.dismiss(new TickwireError("BAD_MESSAGE", (error as Error).message));
    }
  }

  #join(encoded: string, filter: Entries | null): Promise<void> | undefined {
    const room = this.#room;
    let value: unknown;
    try {
      room.checkJoin(this.player, filter);
      value = readBody(new Reader(fromBase64(encoded), ENCODING), this.wire.join);
    } catch (error) {
      return this.#leave(error as TickwireError);
    }
    room.enter(this);
    const what = (): string => room.describe('"join"');
    return room.run(() => room.emit("join", this.player, value), {
      what,
      done: () => {
        this.#hasJoined = true;
        if (!this.player.isSpectator) room.onSettled?.();
        if (this.isDismissed) return;
        for (const [cmd, body] of this.#connect()) this.send(cmd, 0, body);
        const joined = {
          player: this.id,
          code: room.code,
          origin: room.origin,
          time: room.now(),
          inputHz: this.inputHz,
        };
        this.send(JOINED, 0, writeJoined(newWriter(), joined));
        room.publisher?.soon();
      },
      failed: (thrown) => void this.#leave(room.supervisor.explain(what(), thrown, "REQUEST_FAILED")),
    });
  }

  /** Returns what was withheld. */
  #connect(): [cmd: number, body: Writer][] {
    const withheld = this.#withheld;
    this.#withheld = undefined;
    if (withheld) this.#room.connect(this);
    return withheld ?? [];
  }

  #handle(cmd: number, seq: number, body: Reader, claim: number | undefined): Promise<void> | undefined {
    if (cmd === LEAVE) return this.#leave(undefined);
    const command = this.wire.commands[cmd - FIRST_GAME_CMD];
    if (!command?.isToRoom) return this.#leave(new TickwireError("BAD_MESSAGE", `toRoom has no command ${cmd}`));
    let value: unknown;
    try {
      value = readBody(body, command.type);
    } catch (error) {
      return this.#leave(new TickwireError("BAD_MESSAGE", (error as Error).message));
    }
    return this.#call(command, seq, value, claim);
  }

  #call(
    { name, cmd, reply }: Command,
    seq: number,
    value: unknown,
    claim: number | undefined,
  ): Promise<void> | undefined {
    const room = this.#room;
    const refuse = (error: TickwireError): void =>
      this.send(FAILED, seq, writeFailed(newWriter(), { about: cmd, error }));
    const handler = room.handlers.get(name);
    if (this.player.isSpectator && !handler?.spectators) {
      refuse(new TickwireError("FORBIDDEN", `a spectator cannot send "${name}"`));
      return undefined;
    }
    if (!handler) {
      refuse(room.unhandled(name));
      return undefined;
    }
    const what = (): string => room.describe(`the handler of "${name}"`);
    return room.run(() => room.actFor(this, claim, () => handler.run(this.player, value)), {
      what,
      done: (result) => {
        if (seq !== 0) this.send(cmd, seq, reply ? writeBody(newWriter(), reply, result) : newWriter());
      },
      failed: (thrown) => refuse(room.supervisor.explain(what(), thrown, "REQUEST_FAILED")),
    });
  }

  #leave(error: TickwireError | undefined): Promise<void> | undefined {
    if (this.#isGone) return undefined;
    const room = this.#room;
    room.publisher?.settle(this.isDismissed);
    // A close frame has too little space for the game's code and words.
    this.#connect();
    if (error) this.send(FAILED, 0, writeFailed(newWriter(), { about: 0, error }));
    this.isDismissed = this.#isGone = true;
    room.command({ disconnect: { player: this.id, error: error && failureOf(error) } });
    room.exit(this);
    this.pilot?.close();
    const leaving = this.#hasJoined ? room.notify("leave", this.player, error) : undefined;
    if (leaving) return leaving.then(() => room.free(this));
    room.free(this);
    return undefined;
  }
}
