import { asBytes, checkInteger, type Bytes } from "./encoding.ts";
import { fail } from "./error.ts";
import type { Reader } from "./reader.ts";
import type { Writer } from "./writer.ts";

interface Scalars extends Record<Count | "i8" | "i16" | "i32" | "f32" | "f64", number> {
  u64: bigint;
  i64: bigint;
  bool: boolean;
  string: string;
  bytes: Uint8Array;
}

/** The integer in front of an array or of bytes, which says how many follow. */
export type Count = "u8" | "u16" | "u32";

/** One field's type: a name such as `"i32"`, a nested record, or what `array`, `bytes` or `optional` made. */
export type Field = keyof Scalars | FieldType<unknown> | Fields;

/** A record's fields, in their order on the wire. */
export interface Fields {
  readonly [name: string]: Field;
}

/** The value that a field, or a record of fields, holds. */
export type Infer<F> = F extends keyof Scalars
  ? Scalars[F]
  : F extends FieldType<infer T>
    ? T
    : Flat<
        { -readonly [K in Exclude<keyof F, OptionalKeys<F>>]: Infer<F[K]> } & {
          -readonly [K in OptionalKeys<F>]?: Infer<F[K]>;
        }
      >;
type OptionalKeys<F> = {
  [K in keyof F]: F[K] extends FieldType<infer T> ? (undefined extends T ? K : never) : never;
}[keyof F];
type Flat<T> = { [K in keyof T]: T[K] };

/** What `array`, `bytes` and `optional` make. */
export class FieldType<T> {
  /** Only carries the type: it is not there at run time. */
  declare protected readonly value: T;
  /** @internal */
  declare readonly read: (reader: Reader) => unknown;
  /** @internal */
  declare readonly write: (writer: Writer, value: never) => unknown;

  /** @internal */
  constructor(read: (reader: Reader) => T, write: (writer: Writer, value: T) => unknown) {
    this.read = read;
    this.write = write;
  }
}

/** The way to the field that failed. It grows as the error unwinds, so success pays nothing for it. */
let path = "";

function failedAt(step: string, error: unknown): never {
  path = step + path;
  throw error;
}

/** @internal */
export function takePath(): string {
  const taken = path;
  path = "";
  return taken;
}

/** The cursors' name for each scalar, after `read` or `write`. */
const METHODS = {
  u8: "UnsignedByte",
  u16: "UnsignedShort",
  u32: "UnsignedInt",
  u64: "UnsignedLong",
  i8: "Byte",
  i16: "Short",
  i32: "Int",
  i64: "Long",
  f32: "Float",
  f64: "Double",
  bool: "Boolean",
  string: "UTF",
} as const;

function scalar(name: keyof typeof METHODS): FieldType<unknown> {
  const read = `read${METHODS[name]}` as const;
  const write = `write${METHODS[name]}` as const;
  // The signed writes take unsigned values too, which would read back as negative.
  const half = /i(8|16|32)/.test(name) && 2 ** (+name.slice(1) - 1);
  return new FieldType<unknown>(
    (reader) => reader[read](),
    (writer, value) => writer[write]((half ? checkInteger(value as number, -half, half - 1, name) : value) as never),
  );
}

/** @internal */
export function record(fields: Fields): FieldType<unknown> {
  const template = { ...fields };
  const keys = Object.keys(template);
  const types = keys.map((key) => {
    try {
      // JavaScript moves such keys to the front, and so would reorder the wire.
      if (/^\d+$/.test(key)) fail("BAD_ARGUMENT", "a name cannot be a number");
      return compile(template[key]);
    } catch (error) {
      failedAt(`.${key}`, error);
    }
  });
  return new FieldType<unknown>(
    (reader) => {
      const value: Record<string, unknown> = { ...template };
      let i = 0;
      try {
        for (; i < keys.length; i++) value[keys[i] as string] = (types[i] as FieldType<unknown>).read(reader);
      } catch (error) {
        failedAt(`.${keys[i] as string}`, error);
      }
      return value;
    },
    (writer, value) => {
      if (Object(value) !== value) fail("BAD_ARGUMENT", "expected an object");
      keys.forEach((key, i) => {
        try {
          (types[i] as FieldType<unknown>).write(writer, (value as Record<string, never>)[key] as never);
        } catch (error) {
          failedAt(`.${key}`, error);
        }
      });
    },
  );
}

/** @internal */
export function isRecord(value: unknown): value is Fields {
  return !!value && Object.getPrototypeOf(value) === Object.prototype;
}

function compile(field: unknown): FieldType<unknown> {
  if (field instanceof FieldType) return field;
  if (field === "bytes") return bytes();
  // An empty record is refused: every field then takes a byte, and the bytes left bound a count.
  if (isRecord(field) && Object.keys(field).length) return record(field);
  if (typeof field === "string" && Object.hasOwn(METHODS, field)) return scalar(field as keyof typeof METHODS);
  fail("BAD_ARGUMENT", `not a field type: ${JSON.stringify(field)}`);
}

function counter(count: Count): FieldType<unknown> {
  return /^u(8|16|32)$/.test(count) ? scalar(count) : fail("BAD_ARGUMENT", "a count must be u8, u16 or u32");
}

/** An array: its count, then each element. */
export function array<const F extends Field>(element: F, count: Count = "u16"): FieldType<Infer<F>[]> {
  const type = compile(element);
  const size = counter(count);
  return new FieldType(
    (reader) => {
      const length = size.read(reader) as number;
      if (length > reader.bytesAvailable) fail("READ_PAST_END", `a count of ${length} is more than the bytes left`);
      const value: Infer<F>[] = [];
      try {
        while (value.length < length) value.push(type.read(reader) as Infer<F>);
      } catch (error) {
        failedAt(`[${value.length}]`, error);
      }
      return value;
    },
    (writer, value) => {
      if (!Array.isArray(value)) fail("BAD_ARGUMENT", "expected an array");
      size.write(writer, value.length as never);
      let i = 0;
      try {
        for (; i < value.length; i++) type.write(writer, value[i] as never);
      } catch (error) {
        failedAt(`[${i}]`, error);
      }
    },
  );
}

/** Raw bytes after their count. The field type `"bytes"` is short for `bytes("u16")`. */
export function bytes(count: Count = "u16"): FieldType<Uint8Array> {
  const size = counter(count);
  return new FieldType<Uint8Array>(
    (reader) => reader.readBytes(size.read(reader) as number),
    (writer, value: Bytes) => {
      size.write(writer, (asBytes(value) ?? fail("BAD_ARGUMENT", "expected bytes")).length as never);
      writer.writeBytes(value);
    },
  );
}

/** A presence byte, then the value if there is one. `null` is written as absent, and absent reads as `undefined`. */
export function optional<const F extends Field>(field: F): FieldType<Infer<F> | undefined> {
  const type = compile(field);
  return new FieldType(
    (reader) => (reader.readBoolean() ? (type.read(reader) as Infer<F>) : undefined),
    (writer, value) => {
      writer.writeBoolean(value != null);
      if (value != null) type.write(writer, value as never);
    },
  );
}
