import { refuseEgretProperties } from "./egret.ts";
import { asBytes, checkInteger, toEncoding, type Bytes, type Encoding, type EncodingOptions } from "./encoding.ts";
import { fail } from "./error.ts";
import { encodeJava, encodeText } from "./strings.ts";
import { writeVarint, writeVarint64 } from "./varint.ts";

// A buffer of its own would cost a small packet more than all the rest of its sending, so writers start in a pool.
const POOL_BYTES = 16 * 1024;
const FIRST_BYTES = 64;
let pool = /* @__PURE__ */ new Uint8Array();
let poolView = /* @__PURE__ */ new DataView(pool.buffer);
let poolUsed = 0;

/** Up to this many bytes, a loop copies faster than a view can be made for `set`. */
const SHORT_COPY = 48;

/** Text that is the same bytes in every encoding, and short enough that a loop beats a call of `TextEncoder`. */
const SHORT_ASCII = /^[ -~]{0,64}$/;

/**
 * Builds a packet's body. Writes chain, and one that throws has written nothing.
 *
 * A number that does not fit is `OUT_OF_RANGE`, never wrapped or rounded.
 */
export class Writer {
  /** @internal */
  encoding: Encoding;
  // Its own part of `#bytes` is from `#start` to `#limit`, and the other positions lie within that.
  #bytes = pool;
  #view = poolView;
  #start = 0;
  #limit = 0;
  #at = 0;
  #end = 0;

  /** An empty writer. `client.writer()` makes one with the client's encoding. */
  constructor(options?: EncodingOptions) {
    this.encoding = toEncoding(options);
  }

  /** Keeps Vue from wrapping it in a Proxy, behind which private fields throw. */
  get [Symbol.toStringTag](): string {
    return "Writer";
  }

  /** How many bytes have been written. */
  get length(): number {
    return this.#end - this.#start;
  }

  /** Where the next write goes. Set it to fill in a count afterwards. */
  get position(): number {
    return this.#at - this.#start;
  }

  set position(position: number) {
    this.#at = this.#start + checkInteger(position, 0, this.length, "position");
  }

  /** Writes one byte, 1 or 0. */
  writeBoolean(value: boolean): this {
    if (typeof value !== "boolean" && value !== 0 && value !== 1) {
      fail("BAD_ARGUMENT", `expected a boolean, not ${typeof value}`);
    }
    return this.writeByte(value ? 1 : 0);
  }

  /** Writes 8 bits, from -128 to 255. */
  writeByte(value: number): this {
    checkInteger(value, -0x80, 0xff, "a byte");
    const at = this.#reserve(1);
    this.#view.setInt8(at, value);
    return this;
  }

  /** Writes 8 bits, from 0 to 255. */
  writeUnsignedByte(value: number): this {
    return this.writeByte(checkInteger(value, 0, 0xff, "an unsigned byte"));
  }

  /** Writes 16 bits, from -32,768 to 65,535. */
  writeShort(value: number): this {
    checkInteger(value, -0x8000, 0xffff, "a short");
    const at = this.#reserve(2);
    this.#view.setInt16(at, value, this.encoding.little);
    return this;
  }

  /** Writes 16 bits, from 0 to 65,535. */
  writeUnsignedShort(value: number): this {
    return this.writeShort(checkInteger(value, 0, 0xffff, "an unsigned short"));
  }

  /** Writes 32 bits, from -2³¹ to 2³² - 1. */
  writeInt(value: number): this {
    checkInteger(value, -0x80000000, 0xffffffff, "an int");
    const at = this.#reserve(4);
    this.#view.setInt32(at, value, this.encoding.little);
    return this;
  }

  /** Writes 32 bits, from 0 to 2³² - 1. */
  writeUnsignedInt(value: number): this {
    return this.writeInt(checkInteger(value, 0, 0xffffffff, "an unsigned int"));
  }

  /** Writes a signed 64-bit integer. A `number` must be a safe integer. */
  writeLong(value: bigint | number): this {
    return this.#write64(check64(value, "signed"));
  }

  /** Writes an unsigned 64-bit integer. A `number` must be a safe integer. */
  writeUnsignedLong(value: bigint | number): this {
    return this.#write64(check64(value, "unsigned"));
  }

  /** Writes a varint, from 0 to 2³² - 1, in one to five bytes. */
  writeVarint(value: number): this {
    writeVarint(this, checkInteger(value, 0, 0xffffffff, "a varint"));
    return this;
  }

  /** Writes an unsigned 64-bit varint, in one to ten bytes. A `number` must be a safe integer. */
  writeVarint64(value: bigint | number): this {
    writeVarint64(this, check64(value, "unsigned"));
    return this;
  }

  /** Writes a signed varint, from -2³¹ to 2³¹ - 1, in which 0, 1, 2, 3 stand for 0, -1, 1, -2. */
  writeZigzag(value: number): this {
    checkInteger(value, -0x80000000, 0x7fffffff, "a zigzag varint");
    return this.writeVarint(((value << 1) ^ (value >> 31)) >>> 0);
  }

  /** Writes a signed 64-bit varint, folded as by `writeZigzag`. A `number` must be a safe integer. */
  writeZigzag64(value: bigint | number): this {
    const big = check64(value, "signed");
    return this.writeVarint64((big << 1n) ^ (big >> 63n));
  }

  /** Writes the nearest 32-bit float. A finite number too large for one is `OUT_OF_RANGE`. */
  writeFloat(value: number): this {
    if (!Number.isFinite(Math.fround(checkNumber(value))) && Number.isFinite(value)) {
      fail("OUT_OF_RANGE", `${value} is too large for a float`);
    }
    const at = this.#reserve(4);
    this.#view.setFloat32(at, value, this.encoding.little);
    return this;
  }

  /** Writes a 64-bit float. */
  writeDouble(value: number): this {
    checkNumber(value);
    const at = this.#reserve(8);
    this.#view.setFloat64(at, value, this.encoding.little);
    return this;
  }

  /** Writes a string with its byte count in front. */
  writeUTF(text: string): this {
    if (typeof text === "string" && SHORT_ASCII.test(text))
      return this.#writeStringCount(text.length).#writeAscii(text);
    const bytes = this.encoding.strings === "java" ? encodeJava(text) : encodeText(text);
    return this.#writeStringCount(bytes.length).writeBytes(bytes);
  }

  /** Writes a string with no count in front. */
  writeUTFBytes(text: string): this {
    return this.writeBytes(encodeText(text));
  }

  /**
   * Writes raw bytes, or what another writer holds, with no count in front. It takes `length` bytes from `offset`
   * on; as in Egret, a `length` of 0 means all the rest.
   */
  writeBytes(bytes: Bytes | Writer, offset = 0, length = 0): this {
    let source = bytes instanceof Writer ? bytes.written() : asBytes(bytes);
    if (!source) fail("BAD_ARGUMENT", "expected bytes or a Writer");
    if (offset !== 0 || length !== 0) {
      const rest = source.length - checkInteger(offset, 0, source.length, "offset");
      source = source.subarray(offset, offset + (checkInteger(length, 0, rest, "length") || rest));
    }
    const at = this.#reserve(source.length);
    this.#bytes.set(source, at);
    return this;
  }

  /** Empties the writer, to use it again. */
  clear(): this {
    this.#at = this.#end = this.#start;
    return this;
  }

  /** A copy of all that was written. */
  toBytes(): Uint8Array<ArrayBuffer> {
    return this.#bytes.slice(this.#start, this.#end);
  }

  /**
   * All that was written, valid until the next write.
   * @internal
   */
  written(): Uint8Array {
    this.#freeSpareRoom();
    return this.#bytes.subarray(this.#start, this.#end);
  }

  /**
   * Copies all that was written into `target`, which must have room for `length` bytes from `at` on.
   * @internal
   */
  copyTo(target: Uint8Array, at: number): void {
    if (this.length > SHORT_COPY) {
      target.set(this.written(), at);
      return;
    }
    this.#freeSpareRoom();
    const bytes = this.#bytes;
    for (let from = this.#start, end = this.#end; from < end; from++) target[at++] = bytes[from] as number;
  }

  /** Most writers are done once their bytes are taken, and the next can have the rest of the room. */
  #freeSpareRoom(): void {
    if (this.#bytes === pool && this.#limit === poolUsed) poolUsed = this.#limit = this.#end;
  }

  #write64(value: bigint): this {
    const at = this.#reserve(8);
    this.#view.setBigInt64(at, value, this.encoding.little);
    return this;
  }

  #writeStringCount(count: number): this {
    switch (this.encoding.strings) {
      case "u16":
      case "java":
        return this.writeShort(checkInteger(count, 0, 0xffff, "a string's byte count"));
      case "u32":
        return this.writeInt(count);
      case "dotnet":
        return this.writeVarint(count);
    }
  }

  #writeAscii(text: string): this {
    const at = this.#reserve(text.length);
    for (let i = 0; i < text.length; i++) this.#bytes[at + i] = text.charCodeAt(i);
    return this;
  }

  /** Makes room and moves past it. It may replace `#view`, so call it before reading that. */
  #reserve(count: number): number {
    if (this.#at + count > this.#limit) this.#grow(count);
    const at = this.#at;
    this.#at += count;
    if (this.#at > this.#end) this.#end = this.#at;
    return at;
  }

  #grow(count: number): void {
    const { position, length } = this;
    const size = Math.max(FIRST_BYTES, length * 2, position + count);
    if (poolUsed + size > pool.length) {
      pool = new Uint8Array(Math.max(POOL_BYTES, size));
      poolView = new DataView(pool.buffer);
      poolUsed = 0;
    }
    if (length) pool.set(this.#bytes.subarray(this.#start, this.#end), poolUsed);
    this.#bytes = pool;
    this.#view = poolView;
    this.#start = poolUsed;
    this.#at = poolUsed + position;
    this.#end = poolUsed + length;
    this.#limit = poolUsed += size;
  }
}

refuseEgretProperties(Writer.prototype);

function check64(value: bigint | number, sign: "signed" | "unsigned"): bigint {
  const { MIN_SAFE_INTEGER, MAX_SAFE_INTEGER } = Number;
  const big =
    typeof value === "bigint" ? value : BigInt(checkInteger(value, MIN_SAFE_INTEGER, MAX_SAFE_INTEGER, "a long"));
  const wrapped = sign === "signed" ? BigInt.asIntN(64, big) : BigInt.asUintN(64, big);
  return wrapped === big ? big : fail("OUT_OF_RANGE", `${big} does not fit 64 ${sign} bits`);
}

function checkNumber(value: number): number {
  return typeof value === "number" ? value : fail("BAD_ARGUMENT", `expected a number, not ${typeof value}`);
}
