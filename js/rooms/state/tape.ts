// Builds values from what crates/sync/src/tape.rs writes.
import type { Compound, MapSchema, RecordSchema, Scalars, Schema } from "../../codec/schema.ts";
import { SAME } from "../../protocol/state.ts";
import { reuse } from "./reuse.ts";

/** Made on first use, since importing must touch nothing. */
let utf8: TextDecoder | undefined;

/** @internal */
export class Tape {
  readonly #numbers: Float64Array;
  readonly #bytes: Uint8Array;
  #nextNumber = 0;
  #nextByte = 0;

  constructor(numbers: Float64Array, bytes: Uint8Array) {
    this.#numbers = numbers;
    this.#bytes = bytes;
  }

  number(): number {
    return this.#numbers[this.#nextNumber++] as number;
  }

  /** `old` is the value that this place had, if any. */
  read(schema: Schema, old: unknown): unknown {
    return typeof schema === "string" ? this.#readScalar(schema, old) : this.#readCompound(schema, old);
  }

  #readScalar(scalar: keyof Scalars, old: unknown): unknown {
    const head = this.number();
    switch (scalar) {
      case "bool":
        return head === 1;
      case "string":
        return head === SAME ? old : (utf8 ??= new TextDecoder("utf-8", { ignoreBOM: true })).decode(this.#take(head));
      case "i64":
      case "zigzag64":
        return head === SAME ? old : BigInt.asIntN(64, this.#readLong());
      case "u64":
      case "varint64":
        return head === SAME ? old : this.#readLong();
      default:
        return head;
    }
  }

  #readCompound(schema: Compound, old: unknown): unknown {
    if (schema.kind === "limited") return this.read(schema.value, old);
    const head = this.number();
    switch (schema.kind) {
      case "fixed":
      case "angle":
        return schema.fromSteps(head);
      case "enum":
        return schema.names[head];
    }
    if (head === SAME) return old;
    switch (schema.kind) {
      case "bytes":
        return this.#take(head).slice();
      case "optional":
        return head === 0 ? undefined : this.read(schema.value, old);
      case "record":
        return this.#readRecord(schema, old as Record<string, unknown> | undefined);
      case "array": {
        const olds = old as unknown[] | undefined;
        const array = Array.from({ length: head }, (_, index) => this.read(schema.element, olds?.[index]));
        return reuse(old, array);
      }
      case "map":
        return reuse(old, this.#readMap(schema, head / 2, old as Map<unknown, unknown> | undefined));
    }
  }

  #readRecord({ members, blank }: RecordSchema, old: Record<string, unknown> | undefined): unknown {
    const record: Record<string, unknown> = { ...blank };
    for (const { name, schema } of members) record[name] = this.read(schema, old?.[name]);
    return record;
  }

  #readMap({ key, value }: MapSchema, size: number, old: Map<unknown, unknown> | undefined): Map<unknown, unknown> {
    const [map, olds] = [new Map<unknown, unknown>(), [...(old ?? [])]];
    for (let i = 0; i < size; i++) map.set(this.read(key, olds[i]?.[0]), this.read(value, olds[i]?.[1]));
    return map;
  }

  #readLong(): bigint {
    return (BigInt(this.number()) << 32n) | BigInt(this.number());
  }

  #take(length: number): Uint8Array {
    return this.#bytes.subarray(this.#nextByte, (this.#nextByte += length));
  }
}
