// A state's declaration in the terms of crates/sync, whose schema.rs and tape.rs say what the numbers mean.
import { describe, fail } from "../codec/error.ts";
import type { LimitedSchema, MapKey, Member, Scalars, Schema } from "../codec/schema.ts";

/**
 * One member of the state. A map's entries are tracked one by one, and anything else is a table of one entry.
 * @internal
 */
export interface Table {
  readonly name: string;
  readonly key: MapKey | undefined;
  readonly value: Schema;
  /** On a map's size. */
  readonly limit: LimitedSchema | undefined;
}

/**
 * On a tape, instead of a length: the value is the one that this place had before.
 * @internal
 */
export const SAME = -1;

/** @internal */
export const INTEGERS: Partial<Record<keyof Scalars, readonly [min: number, max: number]>> = {
  u8: [0, 0xff],
  u16: [0, 0xffff],
  u32: [0, 0xffffffff],
  varint: [0, 0xffffffff],
  i8: [-0x80, 0x7f],
  i16: [-0x8000, 0x7fff],
  i32: [-0x80000000, 0x7fffffff],
  zigzag: [-0x80000000, 0x7fffffff],
};

const [INT, ANGLE, F32, F64, BYTES, RECORD, ARRAY, MAP] = [0, 1, 2, 3, 4, 5, 6, 7] as const;
const MAX_LENGTH = 0xffffffff;

/** @internal */
export function tableOf({ name, schema }: Member): Table {
  const limit = typeof schema !== "string" && schema.kind === "limited" ? schema : undefined;
  const inner = limit?.value ?? schema;
  return typeof inner !== "string" && inner.kind === "map"
    ? { name, key: inner.key, value: inner.value, limit }
    : { name, key: undefined, value: schema, limit: undefined };
}

/**
 * The place of one of the state's maps.
 * @internal
 */
export function mapIndexOf(tables: readonly Table[], name: unknown): number {
  const index = tables.findIndex((table) => table.name === name && table.key);
  return index >= 0 ? index : fail("BAD_ARGUMENT", `the state declares no map "${describe(name)}"`);
}

/** @internal */
export function kindsOf(tables: readonly Table[]): number[] {
  return tables.flatMap(({ key, value }) => [...(key ? kindOf(key) : [INT, 0, 0]), ...kindOf(value)]);
}

/**
 * Whether its values are JavaScript numbers.
 * @internal
 */
export function isNumber(schema: Schema): boolean {
  if (typeof schema === "string") return schema === "f32" || schema === "f64" || schema in INTEGERS;
  return schema.kind === "fixed" || schema.kind === "angle" || (schema.kind === "limited" && isNumber(schema.value));
}

function kindOf(schema: Schema): number[] {
  if (typeof schema === "string") return kindOfScalar(schema);
  switch (schema.kind) {
    case "record":
      return [RECORD, schema.members.length, ...schema.members.flatMap((member) => kindOf(member.schema))];
    case "array":
      return [ARRAY, ...kindOf(schema.element), MAX_LENGTH];
    case "optional":
      return [ARRAY, ...kindOf(schema.value), 1];
    case "map":
      return [MAP, ...kindOf(schema.key), ...kindOf(schema.value)];
    case "bytes":
      return [BYTES];
    case "enum":
      return [INT, 0, schema.names.length - 1];
    case "fixed":
      return [INT, -Number.MAX_SAFE_INTEGER, Number.MAX_SAFE_INTEGER];
    case "angle":
      return [ANGLE, schema.precision];
    case "limited":
      return kindOf(schema.value);
  }
}

function kindOfScalar(scalar: keyof Scalars): number[] {
  const range = scalar === "bool" ? [0, 1] : INTEGERS[scalar];
  if (range) return [INT, ...range];
  if (scalar === "f32") return [F32];
  if (scalar === "f64") return [F64];
  // A 64-bit integer is its two halves, since a tape's numbers are doubles.
  return scalar === "string" ? [BYTES] : [RECORD, 2, ...kindOfScalar("u32"), ...kindOfScalar("u32")];
}
