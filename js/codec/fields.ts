import { asBytes, checkInteger } from "./encoding.ts";
import { describe, fail } from "./error.ts";
import type { Reader } from "./reader.ts";
import type { Writer } from "./writer.ts";

/** The value that each named field type holds; a number, unless it is listed below. */
interface Scalars extends Record<Count | "i8" | "i16" | "i32" | "f32" | "f64", number> {
  /** Eight bytes, unsigned. */
  u64: bigint;
  /** Eight bytes, signed. */
  i64: bigint;
  /** One byte. */
  bool: boolean;
  /** In the format's string encoding. */
  string: string;
  /** Raw bytes after a `"u16"` count. */
  bytes: Uint8Array;
}

/** The integer in front of an array or of bytes, which says how many follow. */
export type Count = "u8" | "u16" | "u32";

/** One field's type: a name such as `"i32"`, a nested record, or what `array`, `bytes` or `optional` made. */
export type Field = keyof Scalars | FieldType<unknown> | Fields;

/** A record's fields, in their order on the wire. */
export interface Fields {
  /** Each field's type, by its name. */
  readonly [name: string]: Field;
}

/** The value that a field, a record of fields or a message holds. */
export type Infer<F> = F extends keyof Scalars
  ? Scalars[F]
  : F extends FieldType<infer T> | { read(reader: Reader): infer T }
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

/** What `array`, `bytes` and `optional` make. */
export class FieldType<T> {
  /** Only carries the type: it is not there at run time. */
  declare protected readonly value: T;
  /** @internal */
  declare readonly read: (reader: Reader) => unknown;
  /** @internal */
  declare readonly write: (writer: Writer, value: never) => unknown;

  /** @internal */
  constructor(read: (reader: Reader) => unknown, write: (writer: Writer, value: T) => unknown) {
    this.read = read;
    this.write = write;
  }
}

/** A checked field: a scalar's place in `SCALARS`, or anything else. */
type Compiled = number | FieldType<unknown>;

// These two lists, and the switch in `read`, are in the same order.
const SCALARS: unknown[] = "i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 bool string".split(" ");
const METHODS =
  "Byte Short Int Long UnsignedByte UnsignedShort UnsignedInt UnsignedLong Float Double Boolean UTF".split(" ");

/** The way to the field that failed. It grows as the error unwinds, so success pays nothing for it. */
let path = "";

function failedAt(key: string | number | undefined, error: unknown): never {
  if (key != null) path = (typeof key === "string" ? `.${key}` : `[${key}]`) + path;
  throw error;
}

/** @internal */
export function takePath(): string {
  const taken = path;
  path = "";
  return taken;
}

// A switch lets the engine inline the reader's methods, which a table of them does not.
function read(reader: Reader, type: Compiled, key?: string | number): unknown {
  try {
    if (typeof type !== "number") return type.read(reader);
    switch (type) {
      case 0:
        return reader.readByte();
      case 1:
        return reader.readShort();
      case 2:
        return reader.readInt();
      case 3:
        return reader.readLong();
      case 4:
        return reader.readUnsignedByte();
      case 5:
        return reader.readUnsignedShort();
      case 6:
        return reader.readUnsignedInt();
      case 7:
        return reader.readUnsignedLong();
      case 8:
        return reader.readFloat();
      case 9:
        return reader.readDouble();
      case 10:
        return reader.readBoolean();
      default:
        return reader.readUTF();
    }
  } catch (error) {
    failedAt(key, error);
  }
}

function write(writer: Writer, type: Compiled, value: unknown, key?: string | number): unknown {
  try {
    if (typeof type !== "number") return type.write(writer, value as never);
    // The first three writes take unsigned values too, which would read back as negative.
    const half = 2 ** ((8 << type) - 1);
    if (type < 3) checkInteger(value as number, -half, half - 1, "a number");
    return writer[`write${METHODS[type] as "Int"}`](value as number);
  } catch (error) {
    failedAt(key, error);
  }
}

function compile(field: unknown, key = "a field"): Compiled {
  // JavaScript moves such keys to the front, and so would reorder the wire.
  if (/^\d+$/.test(key)) fail("BAD_ARGUMENT", `${key} cannot be a name`);
  if (field instanceof FieldType) return field;
  if (field === "bytes") return bytes();
  if (SCALARS.includes(field)) return SCALARS.indexOf(field);
  // An empty record is refused: every field then takes a byte, and the bytes left bound a count.
  if (isRecord(field) && Object.keys(field).length) return record(field);
  fail("BAD_ARGUMENT", `${key} cannot be ${describe(field)}`);
}

/** @internal */
export function isRecord(value: unknown): value is Fields {
  return Object.getPrototypeOf(value ?? 0) === Object.prototype;
}

/** @internal */
export function record(fields: Fields): FieldType<unknown> {
  // Each value starts as a copy of this, so it has its final shape at once.
  const template = { ...fields };
  const keys = Object.keys(template);
  const types = keys.map((key) => compile(template[key], key));
  return new FieldType<unknown>(
    (reader) => {
      const value: Record<string, unknown> = { ...template };
      for (let i = 0; i < keys.length; i++) value[keys[i] as string] = read(reader, types[i] as Compiled, keys[i]);
      return value;
    },
    (writer, value) => {
      if (Object(value) !== value) fail("BAD_ARGUMENT", "expected an object");
      for (let i = 0; i < keys.length; i++)
        write(writer, types[i] as Compiled, (value as Fields)[keys[i] as string], keys[i]);
    },
  );
}

function counter(count: Count): Compiled {
  return ["u8", "u16", "u32"].includes(count)
    ? compile(count)
    : fail("BAD_ARGUMENT", `a count cannot be ${describe(count)}`);
}

/** An array: its count, then each element. */
export function array<const F extends Field>(element: F, count: Count = "u16"): FieldType<Infer<F>[]> {
  const type = compile(element);
  const size = counter(count);
  return new FieldType(
    (reader) => {
      const length = read(reader, size) as number;
      if (length > reader.bytesAvailable) fail("READ_PAST_END", `a count of ${length} does not fit`);
      const value = [];
      for (let i = 0; i < length; i++) value[i] = read(reader, type, i);
      return value;
    },
    (writer, value) => {
      if (!Array.isArray(value)) fail("BAD_ARGUMENT", "expected an array");
      write(writer, size, value.length);
      for (let i = 0; i < value.length; i++) write(writer, type, value[i], i);
    },
  );
}

/** Raw bytes after their count. The field type `"bytes"` is short for `bytes("u16")`. */
export function bytes(count: Count = "u16"): FieldType<Uint8Array> {
  const size = counter(count);
  return new FieldType(
    (reader) => reader.readBytes(read(reader, size) as number),
    (writer, value) => {
      write(writer, size, (asBytes(value) ?? fail("BAD_ARGUMENT", "expected bytes")).length);
      writer.writeBytes(value);
    },
  );
}

/** A presence byte, then the value if there is one. `null` is written as absent, and absent reads as `undefined`. */
export function optional<const F extends Field>(field: F): FieldType<Infer<F> | undefined> {
  const type = compile(field);
  return new FieldType(
    (reader) => (reader.readBoolean() ? read(reader, type) : undefined),
    (writer, value) => {
      writer.writeBoolean(value != null);
      if (value != null) write(writer, type, value);
    },
  );
}
