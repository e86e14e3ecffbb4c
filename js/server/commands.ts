// What the addon is asked, as crates/server/src/host/commands.rs has it.
import type { TickwireError } from "../codec/error.ts";
import { Writer } from "../codec/writer.ts";
import { JSON_HEAD, JSON_RECORD, ORIGIN, PACKET, PACKET_HEAD, type Entries, type Failure } from "./events.ts";

const BROADCAST = 2;
const FLUSH = 3;
const STATE = 4;
const SAVE = 5;
/** A batch that was larger gives its buffer back. */
const KEPT_BYTES = 64 << 10;

/**
 * What becomes of the seat, of this id, whose session ends.
 * @internal
 */
export type Sequel = { keep: number } | { save: number };

/** @internal */
export interface Snapshot {
  players: number[];
  spectators: number[];
  call: number | undefined;
  isLast: boolean;
}

/** @internal */
export type RoomCommand =
  | { connect: { player: number; seat: number | undefined } }
  | { disconnect: { player: number; error: Failure | undefined; then?: Sequel } }
  | { free: { player: number } }
  | { offer: { isLocked: boolean; isClosing: boolean; isDeserted: boolean; meta: Entries } }
  | { restored: { error: Failure | undefined } }
  | { store: "delete" | "countFailure" | "setAside" }
  | "done";

/** @internal */
export type Answer =
  | { identity: string }
  | { refused: { error: Failure; refusal: string | undefined } }
  | { response: { status: number; headers: [string, string][]; body: string } }
  | "pass";

type ServerCommand =
  | "stop"
  | { createRoom: { call: number; kind: string; request: string } }
  | { dial: { socket: number; kind: string } }
  | { send: { socket: number; data: string } }
  | { hangUp: { socket: number; code: number | undefined } };

type Command =
  | { pause: { room: number; player: number } }
  | { resume: { room: number; player: number } }
  | { answer: { call: number; answer: Answer } }
  | { room: { room: number; command: RoomCommand } }
  | { server: ServerCommand };

/**
 * The batch that is being written.
 * @internal
 */
export class Commands {
  readonly #onFirst: () => void;
  #bytes = Buffer.allocUnsafeSlow(KEPT_BYTES);
  #length = 0;

  /** `onFirst` is called when a batch gets its first command. */
  constructor(onFirst: () => void) {
    this.#onFirst = onFirst;
  }

  add(command: Command): void {
    const json = JSON.stringify(command);
    const size = Buffer.byteLength(json);
    const at = this.#reserve(JSON_RECORD, JSON_HEAD + size);
    this.#bytes.write(json, this.#bytes.writeUInt32BE(size, at));
  }

  send(room: number, player: number, cmd: number, seq: number, body: Writer): void {
    this.#packet(PACKET, room, player, cmd, seq, body);
  }

  /** No player's id is 0. */
  broadcast(room: number, except: number, cmd: number, body: Writer): void {
    this.#packet(BROADCAST, room, except, cmd, 0, body);
  }

  /** Lets the room's gathered broadcasts leave. */
  flush(room: number): void {
    const at = this.#reserve(FLUSH, 5);
    this.#bytes.writeUInt32BE(room, at);
  }

  /** The changes to a room's state, and what each player sees of it. */
  state(room: number, numbers: number[], chunks: Uint8Array[]): void {
    this.#pair(STATE, room, Buffer.from(new Float64Array(numbers).buffer), Buffer.concat(chunks));
  }

  save(room: number, snapshot: Snapshot, body: Buffer): void {
    this.#pair(SAVE, room, Buffer.from(JSON.stringify(snapshot)), body);
  }

  /** The batch, valid until the next command. */
  take(): Uint8Array {
    const batch = this.#bytes.subarray(0, this.#length);
    if (this.#length < KEPT_BYTES && this.#bytes.length > KEPT_BYTES) this.#bytes = Buffer.allocUnsafeSlow(KEPT_BYTES);
    this.#length = 0;
    return batch;
  }

  #packet(tag: number, room: number, player: number, cmd: number, seq: number, body: Writer): void {
    let at = this.#reserve(tag, PACKET_HEAD + body.length);
    for (const number of [room, player, cmd, seq, body.length]) at = this.#bytes.writeUInt32BE(number, at);
    body.copyTo(this.#bytes, at);
  }

  #pair(tag: number, room: number, first: Buffer, second: Buffer): void {
    let at = this.#reserve(tag, 13 + first.length + second.length);
    at = this.#bytes.writeUInt32BE(room, at);
    for (const part of [first, second]) {
      at = this.#bytes.writeUInt32BE(part.length, at);
      at += part.copy(this.#bytes, at);
    }
  }

  /** Starts a record, and returns the place after its tag. It may replace `#bytes`. */
  #reserve(tag: number, size: number): number {
    const at = this.#length;
    if (at === 0) this.#onFirst();
    this.#length += size;
    if (this.#length > this.#bytes.length) this.#bytes = Buffer.concat([this.#bytes], this.#length * 2);
    this.#bytes[at] = tag;
    return at + 1;
  }
}

/** @internal */
export function newWriter(): Writer {
  const writer = new Writer();
  writer.encoding = ORIGIN;
  return writer;
}

/** @internal */
export function failureOf({ code, message }: TickwireError): Failure {
  return { code, message: message.toWellFormed() };
}

/** @internal */
export function toBase64(bytes: Uint8Array): string {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length).toString("base64");
}
