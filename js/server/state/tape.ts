// Checks values, and writes them as crates/sync/src/tape.rs reads them.
import { isMap } from "node:util/types";
import { asBytes, checkInteger } from "../../codec/encoding.ts";
import { describe, fail } from "../../codec/error.ts";
import { Fault } from "../../codec/fault.ts";
import { checkLimit } from "../../codec/limit.ts";
import type { ArraySchema, Compound, MapKey, MapSchema, RecordSchema, Scalars, Schema } from "../../codec/schema.ts";
import { INTEGERS, SAME } from "../../protocol/state.ts";
import { isSame, type Snapshot } from "./snapshot.ts";

const LONGS = new Set<keyof Scalars>(["u64", "i64", "varint64", "zigzag64"]);

/** @internal */
export class Tape {
  readonly numbers: number[] = [];
  readonly chunks: Uint8Array[] = [];

  /** Returns the value's snapshot. `old` is that of the value which this place had, if any. */
  write(schema: Schema, value: unknown, old: Snapshot): Snapshot {
    if (typeof schema !== "string") return this.#writeCompound(schema, value, old);
    if (schema === "string") this.#writeString(value, old);
    else if (LONGS.has(schema)) this.#writeLong(schema, value);
    else this.numbers.push(numberOf(schema, value));
    return value;
  }

  writeKey(schema: MapKey, key: unknown): void {
    // Two such keys could be the same one in UTF-8.
    if (typeof key === "string" && !key.isWellFormed()) fail("BAD_ARGUMENT", "the key has half of a surrogate pair");
    this.write(schema, key, undefined);
  }

  #writeCompound(schema: Compound, value: unknown, old: Snapshot): Snapshot {
    switch (schema.kind) {
      case "limited":
        return this.write(schema.value, checkLimit(schema, value), old);
      case "fixed":
      case "angle":
        this.numbers.push(schema.toSteps(value));
        return value;
      case "enum": {
        const index = schema.names.indexOf(value as string);
        if (index < 0) fail("BAD_ARGUMENT", `${describe(value)} is not one of: ${schema.names.join(", ")}`);
        this.numbers.push(index);
        return value;
      }
      case "optional":
        this.numbers.push(value == null ? 0 : 1);
        return value == null ? undefined : this.write(schema.value, value, old);
    }
    if (old !== undefined && isSame(schema, old, value)) {
      this.numbers.push(SAME);
      return old;
    }
    const olds = (old ?? []) as Snapshot[];
    switch (schema.kind) {
      case "bytes":
        return this.#writeBytes(Buffer.from(asBytes(value) ?? expected("bytes", value)));
      case "record":
        return this.#writeRecord(schema, value, olds);
      case "array":
        return this.#writeArray(schema, value, olds);
      case "map":
        return this.#writeMap(schema, value, olds);
    }
  }

  #writeString(value: unknown, old: Snapshot): void {
    if (typeof value !== "string") expected("a string", value);
    if (value === old) this.numbers.push(SAME);
    else this.#writeBytes(Buffer.from(value));
  }

  #writeBytes(bytes: Buffer): Buffer {
    this.numbers.push(bytes.length);
    this.chunks.push(bytes);
    return bytes;
  }

  #writeLong(scalar: keyof Scalars, value: unknown): void {
    if (typeof value !== "bigint") expected("a bigint", value);
    const isSigned = scalar === "i64" || scalar === "zigzag64";
    const fits = value === (isSigned ? BigInt.asIntN(64, value) : BigInt.asUintN(64, value));
    if (!fits) fail("OUT_OF_RANGE", `${value} does not fit a ${scalar}`);
    this.numbers.push(2, Number(BigInt.asUintN(32, value >> 32n)), Number(BigInt.asUintN(32, value)));
  }

  #writeRecord({ members }: RecordSchema, record: unknown, olds: Snapshot[]): Snapshot {
    if (typeof record !== "object" || record === null) expected("an object", record);
    this.numbers.push(members.length);
    return members.map(({ name, schema }, i) => {
      try {
        return this.write(schema, (record as Record<string, unknown>)[name], olds[i]);
      } catch (error) {
        throw Fault.at(`.${name}`, error);
      }
    });
  }

  #writeArray({ element }: ArraySchema, array: unknown, olds: Snapshot[]): Snapshot {
    if (!Array.isArray(array)) expected("an array", array);
    this.numbers.push(array.length);
    const snapshot = [];
    try {
      for (const value of array) snapshot.push(this.write(element, value, olds[snapshot.length]));
    } catch (error) {
      throw Fault.at(`[${snapshot.length}]`, error);
    }
    return snapshot;
  }

  #writeMap(schema: MapSchema, map: unknown, olds: Snapshot[]): Snapshot {
    if (!isMap(map)) expected("a Map", map);
    this.numbers.push(map.size * 2);
    const snapshot = [];
    for (const [key, value] of map) {
      try {
        this.writeKey(schema.key, key);
        snapshot.push(key, this.write(schema.value, value, olds[snapshot.length + 1]));
      } catch (error) {
        throw faultAtKey(key, error);
      }
    }
    return snapshot;
  }
}

function numberOf(scalar: keyof Scalars, value: unknown): number {
  const range = INTEGERS[scalar];
  if (range) return checkInteger(value as number, range[0], range[1], "it");
  if (scalar === "bool") return typeof value === "boolean" ? Number(value) : expected("a boolean", value);
  if (typeof value !== "number") expected("a number", value);
  const overflows = scalar === "f32" && Number.isFinite(value) && !Number.isFinite(Math.fround(value));
  if (Number.isNaN(value) || overflows) fail("OUT_OF_RANGE", `${value} does not fit an ${scalar}`);
  // Minus zero equals zero, so it must not arrive as anything else.
  return value + 0;
}

/** @internal */
export function expected(what: string, value: unknown): never {
  fail("BAD_ARGUMENT", `expected ${what}, not ${value === null ? "null" : typeof value}`);
}

/** @internal */
export function faultAtKey(key: unknown, error: unknown): Fault {
  return Fault.at(`.get(${typeof key === "string" ? JSON.stringify(key) : describe(key)})`, error);
}
