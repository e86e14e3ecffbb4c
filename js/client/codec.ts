// The game's own wire format. `src/js/codec.rs` buffers the stream, bounds it, and finds the delimiters.
import type { DecodedHead, WirePacket } from "../bridge/host.ts";
import { asBytes, toEncoding, type Bytes, type Encoding, type EncodingOptions } from "../codec/encoding.ts";
import { describe, fail, TickwireError, type Cmd } from "../codec/error.ts";
import { Reader } from "../codec/reader.ts";
import { decodeText, encodeText } from "../codec/strings.ts";
import { Writer } from "../codec/writer.ts";
import { checkCmd, codecShape } from "./check-options.ts";
import { isPromise } from "./events.ts";

/** What a {@link Codec} turns a frame into, and back. */
export interface Packet {
  /** What it is routed by. A numbered reply needs none. */
  cmd?: Cmd;
  /** The number of the request that it is, or that it answers. */
  seq?: number;
  /** If it is truthy, the request that this packet answers rejects with it. */
  error?: unknown;
  /** What the game sends, or what its handler or request gets. */
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- as `JSON.parse` has it
  body?: any;
}

/** A wire format written as code. `endian` and `strings` are those of its readers, and of `client.writer()`. */
export interface Codec extends EncodingOptions {
  /** Every frame is a string. Otherwise it is a `Reader`, or a string if it came as a text message. */
  text?: boolean;
  /**
   * What ends a frame: a delimiter, or a function that reads a frame's start and returns how many bytes remain.
   * Reading past the end means "wait". Without either, each message is a frame.
   */
  split?: string | ((start: Reader) => number);
  /** A request with no `reply` gets a `seq`, and is matched by it. */
  numbered?: boolean;
  /** The size of the largest frame: 1 MiB by default. */
  maxPacket?: number;
  /** Gets a whole frame, without its delimiter, and returns its packets: one, several or none. */
  decode(frame: Reader | string): Packet | Packet[] | undefined;
  /** Makes a frame, without its delimiter, at the send. A string leaves as a text message. */
  encode(packet: Packet & { cmd: Cmd }): Writer | Bytes | string;
  /** Deciphers the stream as it arrives. */
  incoming?(bytes: Uint8Array): Uint8Array;
  /** Enciphers the stream, in the order in which it leaves. */
  outgoing?(bytes: Uint8Array): Uint8Array;
}

/** What `split` reads. To skip past its end means "wait", as reading does. */
class FrameStart extends Reader {
  override get position(): number {
    return super.position;
  }

  override set position(position: number) {
    if (position > this.length) fail("READ_PAST_END", "the frame goes on");
    super.position = position;
  }
}

/** Tells Rust that a packet leaves as text. */
const AS_TEXT = ["text", 1];

/**
 * Runs one session's codec.
 * @internal
 */
export class CodecRunner {
  readonly codec: Codec;
  /** The description from which Rust makes its half. */
  readonly description: object;
  readonly #encoding: Encoding;

  constructor(codec: Codec) {
    const { split, maxPacket, endian, strings, incoming, outgoing } = codecShape(codec, "the codec");
    this.codec = codec;
    this.#encoding = toEncoding({ endian, strings } as EncodingOptions);
    const cuts = typeof split === "string" ? { delimiter: split } : { splits: split !== undefined };
    const ciphers = { hasIncoming: incoming !== undefined, hasOutgoing: outgoing !== undefined };
    this.description = { type: "codec", maxPacket, endian, strings, ...cuts, ...ciphers };
  }

  /** See `Host.split`. */
  split(bytes: Uint8Array): number {
    const start = new FrameStart(viewOf(bytes), { ...this.#encoding, cmd: 0 }, 0, bytes.length);
    try {
      const rest: unknown = typeof this.codec.split === "function" && this.codec.split(start);
      if (Number.isSafeInteger(rest) && (rest as number) >= 0 && start.position + (rest as number) > 0) {
        return start.position + (rest as number);
      }
      fail("BAD_LENGTH", `split read ${start.position} bytes, and returned ${describe(rest)} as those that remain`);
    } catch (thrown) {
      if (thrown instanceof TickwireError && thrown.code === "READ_PAST_END") return 0;
      throw thrown;
    }
  }

  decode(bytes: Uint8Array, isText: boolean, store: DecodedPackets): DecodedHead[] {
    const copy = isText || this.codec.text ? undefined : bytes.slice();
    const frame = copy ? readerOver(copy, this.#encoding, 0) : decodeText(bytes);
    const packets: unknown[] = [this.codec.decode(frame) ?? []].flat();
    // All are checked before any is stored, since the store must match the inbox.
    const checked = packets.map((packet) => {
      if (typeof packet !== "object" || packet === null || isPromise(packet)) {
        fail("BAD_ARGUMENT", `decode must return { cmd, seq, error, body } at once, not ${describe(packet)}`);
      }
      const { cmd, seq, error, body } = packet as Omit<Packet, "body"> & { body?: unknown };
      const head = { cmd: checkCmd(cmd ?? ""), seq: seq || 0 };
      if (!Number.isSafeInteger(head.seq)) fail("BAD_ARGUMENT", "seq must be an integer: use Number(id) for a string");
      // Each function that gets a reader must find it where `decode` left it.
      const position = body instanceof Reader ? body.position : undefined;
      const open = (): unknown => {
        if (position === undefined) return body;
        const reader = copy && body === frame ? readerOver(copy, this.#encoding, head.cmd) : (body as Reader);
        return Object.assign(reader, { position });
      };
      return { head, error, open };
    });
    return checked.map((packet) => ({ id: store.add(packet), ...packet.head }));
  }

  encode(packet: Packet & { cmd: Cmd }): WirePacket {
    const { cmd } = packet;
    const frame: unknown = asCodec(() => this.codec.encode(packet), cmd);
    if (typeof frame === "string") return { cmd, body: encodeText(frame), header: AS_TEXT };
    const body = frame instanceof Writer ? frame.written() : asBytes(frame);
    return { cmd, body: body ?? fail("CODEC_FAILED", "encode must return a Writer, bytes or a string", cmd) };
  }

  cipher(isOutgoing: boolean, bytes: Uint8Array): Uint8Array {
    const name = isOutgoing ? "outgoing" : "incoming";
    return asBytes(this.codec[name]?.(bytes.slice())) ?? fail("BAD_ARGUMENT", `${name} must return bytes`);
  }
}

/**
 * Runs a part of the game's codec on behalf of a send.
 * @internal
 */
export function asCodec<T>(work: () => T, cmd?: Cmd): T {
  try {
    return work();
  } catch (cause) {
    if (cause instanceof TickwireError) throw cause;
    throw new TickwireError("CODEC_FAILED", `the codec failed: ${describe(cause)}`, { cmd, cause });
  }
}

/** @internal */
export interface Decoded {
  readonly error: unknown;
  /** The body, for one handler or request. */
  open(): unknown;
}

/**
 * The decoded packets whose frames wait in the inbox, by the id in each frame's header.
 * @internal
 */
export class DecodedPackets {
  readonly #packets = new Map<number, Decoded>();
  #oldest = 1;

  add(packet: Decoded): number {
    const id = this.#oldest + this.#packets.size;
    this.#packets.set(id, packet);
    return id;
  }

  of({ header }: Reader): Decoded {
    return this.#packets.get(header.id as number) ?? fail("BAD_MESSAGE", "the packet is gone");
  }

  /** The inbox is a queue, so those that still wait are the newest. */
  keepNewest(count: number): void {
    while (this.#packets.size > count) this.#packets.delete(this.#oldest++);
  }
}

/** @internal */
export function readerOver(
  bytes: Uint8Array,
  { little, strings }: Encoding,
  cmd: Cmd,
  header?: Reader["header"],
): Reader {
  return new Reader(viewOf(bytes), { little, strings, cmd, header }, 0, bytes.length);
}

function viewOf(bytes: Uint8Array): DataView {
  return new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
}
