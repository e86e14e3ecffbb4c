// How a game declares fields, the types that follow from that, and the check that turns them into a schema.
import { checkInteger, tagOf } from "./encoding.ts";
import { describe, fail } from "./error.ts";
import type { Count, MapKey, RecordSchema, Scalars, Schema } from "./schema.ts";

/** One field's type: a name such as `"i32"`, a nested record, or what a function such as `array` made. */
export type Field = keyof Scalars | "bytes" | FieldType<unknown> | Fields;

/** A record's fields, in their order on the wire. */
export interface Fields {
  /** Each field's type, by its name. */
  readonly [name: string]: Field;
}

/** The value that a field, a record of fields or a message holds. */
export type Infer<F> = F extends keyof Scalars
  ? Scalars[F]
  : F extends "bytes"
    ? Uint8Array
    : F extends FieldType<infer T> | { read(reader: never): infer T }
      ? T
      : Flat<
          { -readonly [K in Exclude<keyof F, OptionalKeys<F>>]: Infer<F[K]> } & {
            -readonly [K in OptionalKeys<F>]?: Infer<F[K]>;
          }
        >;
/** The names of the fields that `optional` made. */
type OptionalKeys<F> = {
  [K in keyof F]: F[K] extends FieldType<infer T> ? (undefined extends T ? K : never) : never;
}[keyof F];
/** Makes an editor show an intersection as one object. */
type Flat<T> = { [K in keyof T]: T[K] };

/** What `array`, `bytes`, `enumOf`, `map` and `optional` make. */
export class FieldType<T> {
  /** Only carries the type: it is not there at run time. */
  declare protected readonly value: T;
  /** @internal */
  readonly schema: Schema;

  /** @internal */
  constructor(schema: Schema) {
    this.schema = schema;
  }

  /** What it is known by, since `tickwire` and `tickwire/protocol` each have a copy of this class. */
  get [Symbol.toStringTag](): string {
    return "FieldType";
  }
}

const SCALARS: readonly (keyof Scalars)[] = [
  "u8",
  "u16",
  "u32",
  "u64",
  "i8",
  "i16",
  "i32",
  "i64",
  "f32",
  "f64",
  "varint",
  "varint64",
  "zigzag",
  "zigzag64",
  "bool",
  "string",
];
const COUNTS: readonly Count[] = ["u8", "u16", "u32", "varint"];
const MAP_KEYS: readonly MapKey[] = ["u32", "string"];

function oneOf<T>(choices: readonly T[], value: unknown, what: string): T {
  return choices.find((choice) => choice === value) ?? fail("BAD_ARGUMENT", `${what} cannot be ${describe(value)}`);
}

function isRecord(value: unknown): value is Fields {
  return tagOf(value) === "[object Object]";
}

/**
 * Checks a field's declaration. `name` is what an error calls it.
 * @internal
 */
export function schemaOf(field: unknown, name = "a field"): Schema {
  if (tagOf(field) === "[object FieldType]") return (field as FieldType<unknown>).schema;
  if (field === "bytes") return bytes().schema;
  // An empty record is refused: every element then takes a byte, and the bytes left bound a count.
  if (isRecord(field) && Object.keys(field).length > 0) return recordOf(field);
  return oneOf(SCALARS, field, name);
}

/**
 * Checks the declaration of a record, which may be empty.
 * @internal
 */
export function recordOf(fields: unknown): RecordSchema {
  if (!isRecord(fields)) fail("BAD_ARGUMENT", "expected an object");
  const members = Object.entries(fields).map(([name, field]) => {
    // JavaScript moves such keys to the front, and so would reorder the wire.
    if (/^\d+$/.test(name)) fail("BAD_ARGUMENT", `${name} cannot be a name`);
    return { name, schema: schemaOf(field, name) };
  });
  return { kind: "record", members, blank: Object.fromEntries(members.map(({ name }) => [name, false])) };
}

/** @internal */
export function atMost<T>(max: number, value: Schema): FieldType<T> {
  return new FieldType({ kind: "limited", min: 0, max: checkInteger(max, 1, 0xffffffff, "a limit"), value });
}

function counted<T>(count: Count | number, schema: (count: Count) => Schema): FieldType<T> {
  if (typeof count === "number") return atMost(count, schema("varint"));
  return new FieldType(schema(oneOf(COUNTS, count, "a count")));
}

/** An array: its count, then each element. A number as `count` is the most that it may hold, counted in a varint. */
export function array<const F extends Field>(element: F, count: Count | number = "u16"): FieldType<Infer<F>[]> {
  return counted(count, (count) => ({ kind: "array", count, element: schemaOf(element) }));
}

/** A `Map`: its count, then each key and its value. `count` is as for an array. */
export function map<K extends MapKey, const F extends Field>(
  key: K,
  value: F,
  count: Count | number = "u16",
): FieldType<Map<Scalars[K], Infer<F>>> {
  return counted(count, (count) => ({
    kind: "map",
    count,
    key: oneOf(MAP_KEYS, key, "a map's key"),
    value: schemaOf(value),
  }));
}

/** Raw bytes after their count. The field type `"bytes"` is short for `bytes("u16")`. */
export function bytes(count: Count | number = "u16"): FieldType<Uint8Array> {
  return counted(count, (count) => ({ kind: "bytes", count }));
}

/**
 * A presence byte, then the value if there is one. `null` is written as absent, and absent reads as `undefined`.
 * Outside arrays and maps, it is also absent if the body ends before it.
 */
export function optional<const F extends Field>(field: F): FieldType<Infer<F> | undefined> {
  return new FieldType({ kind: "optional", value: schemaOf(field) });
}

/** One of these names. It travels as its place in the list, from 0, in a varint. */
export function enumOf<const Name extends string>(...names: readonly Name[]): FieldType<Name> {
  if (names.length === 0 || names.some((name, index) => typeof name !== "string" || names.indexOf(name) < index)) {
    fail("BAD_ARGUMENT", "enumOf takes one or more strings, each once");
  }
  return new FieldType({ kind: "enum", names });
}
