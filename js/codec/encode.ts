// Writes a value as its schema describes. The twin of crates/proto/src/typed/ser.rs.
import { asBytes, checkInteger, tagOf } from "./encoding.ts";
import { describe, fail } from "./error.ts";
import { Fault } from "./fault.ts";
import { checkLimit } from "./limit.ts";
import type { ArraySchema, Compound, MapSchema, Member, RecordSchema, Scalars, Schema } from "./schema.ts";
import type { Writer } from "./writer.ts";

function write(writer: Writer, schema: Schema, value: unknown): Writer {
  return typeof schema === "string"
    ? writeScalar(writer, schema, value as never)
    : writeCompound(writer, schema, value);
}

/** The writer checks the value's type. Its signed writes also take unsigned values, which would read back as negative. */
function writeScalar(writer: Writer, scalar: keyof Scalars, value: never): Writer {
  switch (scalar) {
    case "f32":
      return writer.writeFloat(value);
    case "f64":
      return writer.writeDouble(value);
    case "i8":
      return writer.writeByte(checkInteger(value, -0x80, 0x7f, "an i8"));
    case "i16":
      return writer.writeShort(checkInteger(value, -0x8000, 0x7fff, "an i16"));
    case "i32":
      return writer.writeInt(checkInteger(value, -0x80000000, 0x7fffffff, "an i32"));
    case "u8":
      return writer.writeUnsignedByte(value);
    case "u16":
      return writer.writeUnsignedShort(value);
    case "u32":
      return writer.writeUnsignedInt(value);
    case "bool":
      return writer.writeBoolean(value);
    case "string":
      return writer.writeUTF(value);
    case "varint":
      return writer.writeVarint(value);
    case "zigzag":
      return writer.writeZigzag(value);
    case "i64":
      return writer.writeLong(value);
    case "u64":
      return writer.writeUnsignedLong(value);
    case "varint64":
      return writer.writeVarint64(value);
    case "zigzag64":
      return writer.writeZigzag64(value);
  }
}

function writeCompound(writer: Writer, schema: Compound, value: unknown): Writer {
  switch (schema.kind) {
    case "record":
      return writeRecord(writer, schema, value);
    case "array":
      return writeArray(writer, schema, value);
    case "map":
      return writeMap(writer, schema, value);
    case "bytes": {
      const bytes = asBytes(value) ?? fail("BAD_ARGUMENT", "expected bytes");
      return write(writer, schema.count, bytes.length).writeBytes(bytes);
    }
    case "optional":
      return value == null ? writer.writeBoolean(false) : write(writer.writeBoolean(true), schema.value, value);
    case "limited":
      return write(writer, schema.value, checkLimit(schema, value));
    case "fixed":
    case "angle":
      return writer.writeZigzag64(BigInt(schema.toSteps(value)));
    case "enum": {
      const index = schema.names.indexOf(value as string);
      if (index < 0) fail("BAD_ARGUMENT", `${describe(value)} is not one of: ${schema.names.join(", ")}`);
      return writer.writeVarint(index);
    }
  }
}

/** @internal */
export function writeRecord(writer: Writer, { members }: RecordSchema, record: unknown): Writer {
  if (typeof record !== "object" || record === null) fail("BAD_ARGUMENT", "expected an object");
  for (let i = 0; i < members.length; i++) {
    const { name, schema } = members[i] as Member;
    try {
      write(writer, schema, (record as Record<string, unknown>)[name]);
    } catch (error) {
      throw Fault.at(`.${name}`, error);
    }
  }
  return writer;
}

function writeArray(writer: Writer, { count, element }: ArraySchema, array: unknown): Writer {
  if (!Array.isArray(array)) fail("BAD_ARGUMENT", "expected an array");
  write(writer, count, array.length);
  let index = 0;
  try {
    for (; index < array.length; index++) write(writer, element, array[index]);
  } catch (error) {
    throw Fault.at(`[${index}]`, error);
  }
  return writer;
}

function writeMap(writer: Writer, schema: MapSchema, entries: unknown): Writer {
  if (tagOf(entries) !== "[object Map]") fail("BAD_ARGUMENT", "expected a Map");
  const map = entries as Map<unknown, unknown>;
  write(writer, schema.count, map.size);
  let index = 0;
  try {
    for (const [key, value] of map) {
      write(writer, schema.key, key);
      write(writer, schema.value, value);
      index++;
    }
  } catch (error) {
    throw Fault.at(`[${index}]`, error);
  }
  return writer;
}
