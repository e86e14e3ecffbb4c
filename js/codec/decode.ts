// Reads the value that a schema describes. The twin of crates/proto/src/typed/de.rs.
import { fail } from "./error.ts";
import { Fault } from "./fault.ts";
import { checkLimit } from "./limit.ts";
import type { Reader } from "./reader.ts";
import type { ArraySchema, Compound, Count, MapSchema, Member, RecordSchema, Scalars, Schema } from "./schema.ts";

const ORDINARY = { configurable: true, enumerable: true, writable: true };

/** `mayEnd` holds outside arrays and maps, where an older peer's body may end before an optional field. */
function read(reader: Reader, schema: Schema, mayEnd: boolean): unknown {
  return typeof schema === "string" ? readScalar(reader, schema) : readCompound(reader, schema, mayEnd);
}

// A switch lets the engine inline the reader's methods, which a table of them does not.
function readScalar(reader: Reader, scalar: keyof Scalars): unknown {
  switch (scalar) {
    case "f32":
      return reader.readFloat();
    case "f64":
      return reader.readDouble();
    case "i8":
      return reader.readByte();
    case "i16":
      return reader.readShort();
    case "i32":
      return reader.readInt();
    case "u8":
      return reader.readUnsignedByte();
    case "u16":
      return reader.readUnsignedShort();
    case "u32":
      return reader.readUnsignedInt();
    case "bool":
      return reader.readBoolean();
    case "string":
      return reader.readUTF();
    case "varint":
      return reader.readVarint();
    case "zigzag":
      return reader.readZigzag();
    case "i64":
      return reader.readLong();
    case "u64":
      return reader.readUnsignedLong();
    case "varint64":
      return reader.readVarint64();
    case "zigzag64":
      return reader.readZigzag64();
  }
}

function readCompound(reader: Reader, schema: Compound, mayEnd: boolean): unknown {
  switch (schema.kind) {
    case "record":
      return readRecord(reader, schema, mayEnd);
    case "array":
      return readArray(reader, schema);
    case "map":
      return readMap(reader, schema);
    case "bytes":
      return reader.readBytes(readCount(reader, schema.count));
    case "optional":
      if (mayEnd && reader.bytesAvailable === 0) return undefined;
      return reader.readBoolean() ? read(reader, schema.value, mayEnd) : undefined;
    case "limited":
      return checkLimit(schema, read(reader, schema.value, mayEnd));
    case "fixed":
    case "angle":
      return schema.fromSteps(Number(reader.readZigzag64()));
    case "enum": {
      const index = reader.readVarint();
      return schema.names[index] ?? fail("BAD_MESSAGE", `the enum has no name number ${index}`);
    }
  }
}

/** @internal */
export function readRecord(reader: Reader, { members, blank }: RecordSchema, mayEnd: boolean): unknown {
  // A spread is much slower once it has seen more than four shapes.
  const record: Record<string, unknown> = Object.assign({}, blank);
  for (let i = 0; i < members.length; i++) {
    const { name, schema } = members[i] as Member;
    try {
      const value = read(reader, schema, mayEnd);
      // To assign that one would set the prototype.
      if (name === "__proto__") Object.defineProperty(record, name, { value, ...ORDINARY });
      else record[name] = value;
    } catch (error) {
      throw Fault.at(`.${name}`, error);
    }
  }
  return record;
}

/** Every element takes at least a byte, so the bytes left bound the count before anything is allocated. */
function readCount(reader: Reader, count: Count): number {
  const length = readScalar(reader, count) as number;
  const left = reader.bytesAvailable;
  if (length > left) fail("READ_PAST_END", `a count of ${length} is more than the ${left} bytes left`);
  return length;
}

function readArray(reader: Reader, { count, element }: ArraySchema): unknown[] {
  const length = readCount(reader, count);
  const array = [];
  try {
    while (array.length < length) array.push(read(reader, element, false));
  } catch (error) {
    throw Fault.at(`[${array.length}]`, error);
  }
  return array;
}

function readMap(reader: Reader, schema: MapSchema): Map<unknown, unknown> {
  const size = readCount(reader, schema.count);
  const map = new Map<unknown, unknown>();
  try {
    while (map.size < size) {
      const key = readScalar(reader, schema.key);
      if (map.has(key)) fail("BAD_MESSAGE", "the key came before");
      map.set(key, read(reader, schema.value, false));
    }
  } catch (error) {
    throw Fault.at(`[${map.size}]`, error);
  }
  return map;
}
