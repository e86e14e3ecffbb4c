import { refuseEgretProperties } from "./egret.ts";
import { asBytes, checkInteger, toEncoding, type Bytes, type Encoding, type EncodingOptions } from "./encoding.ts";
import { fail, type Cmd } from "./error.ts";
import { decodeJava, decodeText } from "./strings.ts";
import { readVarint, readVarint64 } from "./varint.ts";

/**
 * The values of a header's fields other than the length and the command, by name. Each is a number, or a BigInt where a
 * field of 64 bits is beyond the safe integers.
 */
// eslint-disable-next-line @typescript-eslint/no-explicit-any -- a union would burden every field for the sake of those
export type Header = Record<string, any>;

/**
 * What the readers of many packets have in common, so that each stays small.
 * @internal
 */
export interface Origin extends Encoding {
  readonly cmd: Cmd;
  readonly header?: Header;
}

/**
 * Reads values from one packet's body, front to back. A read that throws leaves `position` where it was.
 *
 * A reader stays valid for as long as it is kept, so a handler may `await` before it reads.
 */
export class Reader {
  readonly #view: DataView;
  readonly #origin: Origin;
  // Numbers from the start, so that the engine stores them unboxed.
  readonly #start: number = 0;
  readonly #end: number = 0;
  #at = 0;

  /** Reads `bytes` in place, without a copy. */
  constructor(bytes: Bytes, options?: EncodingOptions);
  /** @internal */
  constructor(view: DataView, origin: Origin, start: number, end: number);
  constructor(bytes: Bytes, options?: EncodingOptions | Origin, start = 0, end?: number) {
    if (end === undefined) {
      const { buffer, byteOffset, length } = asBytes(bytes) ?? fail("BAD_ARGUMENT", "a Reader needs bytes");
      bytes = new DataView(buffer, byteOffset, length);
      options = { ...toEncoding(options), cmd: 0 };
      end = length;
    }
    this.#view = bytes as DataView;
    this.#origin = options as Origin;
    this.#start = this.#at = start;
    this.#end = end;
  }

  /** Keeps Vue from wrapping it in a Proxy, behind which private fields throw. */
  get [Symbol.toStringTag](): string {
    return "Reader";
  }

  /** The packet's command; 0 for a reader over plain bytes. */
  get cmd(): Cmd {
    return this.#origin.cmd;
  }

  /** The packet's header fields other than the length and the command, by name. */
  get header(): Readonly<Header> {
    return this.#origin.header ?? {};
  }

  /** The size of the body. */
  get length(): number {
    return this.#end - this.#start;
  }

  /** Where the next read starts, counted from the start of the body. */
  get position(): number {
    return this.#at - this.#start;
  }

  set position(position: number) {
    this.#at = this.#start + checkInteger(position, 0, this.length, "position");
  }

  /** How many bytes are left. */
  get bytesAvailable(): number {
    return this.#end - this.#at;
  }

  /** Reads one byte; any but 0 is true. */
  readBoolean(): boolean {
    return this.readUnsignedByte() !== 0;
  }

  /** Reads a signed 8-bit integer. */
  readByte(): number {
    return this.#view.getInt8(this.#take(1));
  }

  /** Reads an unsigned 8-bit integer. */
  readUnsignedByte(): number {
    return this.#view.getUint8(this.#take(1));
  }

  /** Reads a signed 16-bit integer. */
  readShort(): number {
    return this.#view.getInt16(this.#take(2), this.#origin.little);
  }

  /** Reads an unsigned 16-bit integer. */
  readUnsignedShort(): number {
    return this.#view.getUint16(this.#take(2), this.#origin.little);
  }

  /** Reads a signed 32-bit integer. */
  readInt(): number {
    return this.#view.getInt32(this.#take(4), this.#origin.little);
  }

  /** Reads an unsigned 32-bit integer. */
  readUnsignedInt(): number {
    return this.#view.getUint32(this.#take(4), this.#origin.little);
  }

  /** Reads a signed 64-bit integer. */
  readLong(): bigint {
    return this.#view.getBigInt64(this.#take(8), this.#origin.little);
  }

  /** Reads an unsigned 64-bit integer. */
  readUnsignedLong(): bigint {
    return this.#view.getBigUint64(this.#take(8), this.#origin.little);
  }

  /** Reads an unsigned 32-bit varint. One that holds more, or runs past five bytes, is `OUT_OF_RANGE`. */
  readVarint(): number {
    return this.#atomically(readVarint);
  }

  /** Reads an unsigned 64-bit varint. One that holds more, or runs past ten bytes, is `OUT_OF_RANGE`. */
  readVarint64(): bigint {
    return this.#atomically(readVarint64);
  }

  /** Reads a signed 32-bit varint, in which 0, 1, 2, 3 stand for 0, -1, 1, -2. */
  readZigzag(): number {
    const folded = this.readVarint();
    return (folded >>> 1) ^ -(folded & 1);
  }

  /** Reads a signed 64-bit varint, in which 0, 1, 2, 3 stand for 0, -1, 1, -2. */
  readZigzag64(): bigint {
    const folded = this.readVarint64();
    return (folded >> 1n) ^ -(folded & 1n);
  }

  /** Reads a 32-bit float. */
  readFloat(): number {
    return this.#view.getFloat32(this.#take(4), this.#origin.little);
  }

  /** Reads a 64-bit float. */
  readDouble(): number {
    return this.#view.getFloat64(this.#take(8), this.#origin.little);
  }

  /** Reads a string that has its byte count in front. */
  readUTF(): string {
    return this.#atomically(() => {
      switch (this.#origin.strings) {
        case "u16":
          return decodeText(this.#takeBytes(this.readUnsignedShort()));
        case "u32":
          return decodeText(this.#takeBytes(this.readUnsignedInt()));
        case "dotnet":
          return decodeText(this.#takeBytes(readVarint(this, "BAD_STRING")));
        case "java":
          return decodeJava(this.#takeBytes(this.readUnsignedShort()));
      }
    });
  }

  /** Reads a string of `count` bytes, or of all that are left. */
  readUTFBytes(count: number = this.bytesAvailable): string {
    return this.#atomically(() => decodeText(this.#takeBytes(count)));
  }

  /** Copies out `count` bytes, or all that are left. */
  readBytes(count?: number): Uint8Array<ArrayBuffer>;
  readBytes(count: number = this.bytesAvailable, ...more: unknown[]): Uint8Array<ArrayBuffer> {
    if (typeof count === "object" || more.length > 0) {
      fail("BAD_ARGUMENT", "readBytes takes a count and returns the bytes; unlike Egret's, it fills no target");
    }
    return this.#takeBytes(count).slice();
  }

  /** A copy of the whole body, wherever `position` is. */
  toBytes(): Uint8Array<ArrayBuffer> {
    return this.#bytes(this.#start, this.length).slice();
  }

  #take(count: number): number {
    const at = this.#at;
    if (count > this.#end - at) this.#pastEnd(count);
    this.#at = at + count;
    return at;
  }

  // Apart from `#take`, so that the engine finds that one small enough to inline.
  #pastEnd(count: number): never {
    fail("READ_PAST_END", `cannot read ${count} bytes at position ${this.position}: the body has ${this.length}`);
  }

  #takeBytes(count: number): Uint8Array {
    return this.#bytes(this.#take(checkInteger(count, 0, Infinity, "a count of bytes")), count);
  }

  #bytes(at: number, count: number): Uint8Array {
    return new Uint8Array(this.#view.buffer, this.#view.byteOffset + at, count);
  }

  #atomically<T>(read: (reader: Reader) => T): T {
    const at = this.#at;
    try {
      return read(this);
    } catch (error) {
      this.#at = at;
      throw error;
    }
  }
}

refuseEgretProperties(Reader.prototype);
