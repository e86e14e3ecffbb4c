// What Rust calls, through `src/js/host.rs`, and the plain values that cross.
import type { Encoding } from "../codec/encoding.ts";
import type { Cmd, TickwireError } from "../codec/error.ts";
import type { Header } from "../codec/reader.ts";

/**
 * A packet on its way to Rust.
 * @internal
 */
export interface WirePacket {
  readonly cmd: Cmd;
  /** Each field's name and value in turn. */
  readonly header?: (string | number | bigint)[];
  readonly body: Uint8Array;
}

/**
 * A packet from Rust. The body has its buffer to itself.
 * @internal
 */
export interface ReceivedPacket {
  cmd: Cmd;
  header: Header;
  body: Uint8Array;
}

/**
 * How a request knows its reply.
 * @internal
 */
export interface Expectation {
  readonly replies: Cmd[];
  readonly seq?: string;
  /** Its number, if a codec has put that into the packet already. */
  readonly number?: number;
  readonly timeout?: number;
  /** The receiver whose removal aborts it. */
  readonly owner?: number;
  /** The attempt that began the session whose link makes it. */
  readonly link?: number;
}

/**
 * The packets that are sure to fit a binary format.
 * @internal
 */
export interface SendLimits {
  readonly minCmd: number;
  readonly maxCmd: number;
  readonly minBody: number;
  readonly maxBody: number;
  /** The most that the outbox charges for a packet besides its body. */
  readonly overhead: number;
}

/** @internal */
export interface FormatFacts extends Encoding {
  readonly kind: "binary" | "json" | "text" | "codec";
  readonly limits: SendLimits | undefined;
}

/**
 * A packet that a codec has decoded, as far as Rust must know it.
 * @internal
 */
export interface DecodedHead {
  readonly id: number;
  readonly cmd: Cmd;
  readonly seq: number;
}

/**
 * One client's TypeScript side. An exception must not unwind through wasm, so only the methods that say so may throw.
 * Bytes that are given as a view lie in wasm memory, and are valid during the call alone.
 * @internal
 */
export interface Host {
  /** Runs what a timer or an event has set off. */
  enter(work: () => void): void;
  /** Copies the message that is being received to this address. */
  copyMessage(to: number): void;
  /**
   * Makes the `count` calls at the address `calls`, and returns the index of the last packet called. Their positions
   * count from the address `bytes`, and with `inMessage` also from the start of the message that is being received.
   */
  deliver(calls: number, count: number, bytes: number, inMessage: boolean, headers?: Header[]): number;
  /** Stops `deliver` before its next packet. */
  interrupt(): void;
  emit(event: "open" | "reconnecting" | "close" | "pong", value: never): void;
  warn(warning: TickwireError, mayListen: boolean): void;
  settle(ticket: number, error: TickwireError | undefined, reply: ReceivedPacket | undefined): void;
  tap(packet: ReceivedPacket, handler: number): void;

  /** Calls `urlFound` or `urlFailed`, now or later. */
  findUrl(attempt: number): void;
  /** May throw. */
  makeSocket(url: string, protocols: string[]): unknown;
  /** Calls `loggedIn` or `loginFailed`, now or later. May throw. */
  startSession(attempt: number): void;
  endSession(): void;
  shouldReconnect(info: never): boolean;
  compose(isGoodbye: boolean): WirePacket | undefined;
  /** May throw. */
  transform(isOutgoing: boolean, packet: ReceivedPacket): WirePacket;

  /** The size of the frame at the start of `bytes`, or 0 if that cannot be told yet. May throw. */
  split(bytes: Uint8Array): number;
  /** May throw. */
  decode(frame: Uint8Array, isText: boolean): DecodedHead[];
  /** May throw. */
  cipher(isOutgoing: boolean, bytes: Uint8Array): Uint8Array;
}
