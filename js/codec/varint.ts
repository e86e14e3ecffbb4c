// Seven bits a byte, the lowest first; a set top bit says that more follow. The twin of crates/proto/src/bytes/varint.rs.
import { fail, type ErrorCode } from "./error.ts";

const MORE = 0x80;
const DIGIT = 0x7f;

interface Source {
  readUnsignedByte(): number;
}

interface Sink {
  writeByte(value: number): unknown;
}

/** @internal */
export function readVarint(source: Source, tooLarge: ErrorCode = "OUT_OF_RANGE"): number {
  for (let value = 0, shift = 0; ; shift += 7) {
    const byte = source.readUnsignedByte();
    // The fifth byte has room for four bits, and so for no `MORE`.
    if (shift === 28 && byte > 0b1111) fail(tooLarge, "a varint does not fit 32 bits");
    value |= (byte & DIGIT) << shift;
    if (byte < MORE) return value >>> 0;
  }
}

/** @internal */
export function readVarint64(source: Source): bigint {
  for (let value = 0n, shift = 0n; ; shift += 7n) {
    const byte = source.readUnsignedByte();
    if (shift === 63n && byte > 1) fail("OUT_OF_RANGE", "a varint does not fit 64 bits");
    value |= BigInt(byte & DIGIT) << shift;
    if (byte < MORE) return value;
  }
}

/** @internal */
export function writeVarint(sink: Sink, value: number): void {
  for (; value >= MORE; value >>>= 7) sink.writeByte((value & DIGIT) | MORE);
  sink.writeByte(value);
}

/** @internal */
export function writeVarint64(sink: Sink, value: bigint): void {
  for (; value >= MORE; value >>= 7n) sink.writeByte(Number(BigInt.asUintN(7, value)) | MORE);
  sink.writeByte(Number(value));
}
