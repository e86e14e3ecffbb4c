// Pomelo's dialect of protobuf, whose schemas come with the handshake. Unlike Google's, it folds every signed integer,
// and puts a count in front of repeated numbers and of a map.
import { fail } from "../codec/error.ts";
import type { Reader } from "../codec/reader.ts";
import { encodeText } from "../codec/strings.ts";
import { Writer } from "../codec/writer.ts";

interface Field {
  option: "required" | "optional" | "repeated" | "map" | "obj";
  type: string;
  tag: number;
}

/** A message's fields by name, with its nested messages and its fields' names by tag. */
type Proto = Record<string, Field> & { __messages: Record<string, Proto>; __tags: Record<number, string> };

interface Scalar {
  wireType: number;
  read(r: Reader): unknown;
  write(w: Writer, value: never): unknown;
}

const COUNTED = 2;

const narrow = (value: bigint): number | bigint => (Number.isSafeInteger(Number(value)) ? Number(value) : value);

// Pinus holds no integer to its declared width, and games put timestamps into a uInt32.
const unsigned: Scalar = { wireType: 0, read: (r) => narrow(r.readVarint64()), write: (w, n) => w.writeVarint64(n) };
const signed: Scalar = { wireType: 0, read: (r) => narrow(r.readZigzag64()), write: (w, n) => w.writeZigzag64(n) };

const SCALARS: Record<string, Scalar> = {
  uInt32: unsigned,
  uInt64: unsigned,
  int32: signed,
  sInt32: signed,
  sInt64: signed,
  bool: { wireType: 0, read: (r) => r.readBoolean(), write: (w, value) => w.writeBoolean(value) },
  double: { wireType: 1, read: (r) => r.readDouble(), write: (w, value) => w.writeDouble(value) },
  float: { wireType: 5, read: (r) => r.readFloat(), write: (w, value) => w.writeFloat(value) },
  string: {
    wireType: COUNTED,
    read: (r) => r.readUTFBytes(r.readVarint()),
    write: (w, text) => writeCounted(w, encodeText(text)),
  },
};

/** Leaves out what every object inherits, such as "constructor". */
const own = <T>(table: Record<string, T>, key: string): T | undefined =>
  Object.hasOwn(table, key) ? table[key] : undefined;

const wireTypeOf = (type: string): number => own(SCALARS, type)?.wireType ?? COUNTED;

const writeCounted = (w: Writer, bytes: Uint8Array | Writer): Writer => w.writeVarint(bytes.length).writeBytes(bytes);

const fieldsOf = (proto: Proto): [string, Field][] =>
  Object.values(proto.__tags).map((name) => [name, proto[name] as Field]);

/**
 * The schemas of one direction, by route. Its cursors must be little-endian.
 * @internal
 */
export class Protos {
  readonly #protos: Record<string, Proto>;

  constructor(protos: object = {}) {
    if (!Object.values(protos).every((proto) => "__tags" in Object(proto))) {
      fail("BAD_MESSAGE", "the server's protos are not those of useProtobuf: protobuf plugins are left out");
    }
    this.#protos = protos as Record<string, Proto>;
  }

  has(route: string): boolean {
    return Object.hasOwn(this.#protos, route);
  }

  requiresFields(route: string): boolean {
    return fieldsOf(this.#protos[route] as Proto).some(([, { option }]) => option === "required");
  }

  /** Reads all that is left. */
  read(r: Reader, route: string): unknown {
    return this.#readMessage(r, this.#protos[route] as Proto, r.length);
  }

  write(w: Writer, route: string, value: unknown): void {
    this.#writeMessage(w, this.#protos[route] as Proto, value, route);
  }

  #nested(parent: Proto, type: string): Proto {
    const proto = own(parent.__messages, type) ?? own(this.#protos, `message ${type}`);
    return proto ?? fail("BAD_MESSAGE", `the server's protos have no type ${type}`);
  }

  /** The types of a map's keys and values. */
  #entryTypes(parent: Proto, type: string): [string, string] {
    const { key, value } = this.#nested(parent, type);
    return key && value ? [key.type, value.type] : fail("BAD_MESSAGE", `${type} needs a key and a value`);
  }

  #readMessage(r: Reader, proto: Proto, end: number): object {
    const members = new Map<string, unknown>();
    while (r.position < end) {
      const tag = r.readVarint() >>> 3;
      const name = proto.__tags[tag] ?? fail("BAD_MESSAGE", `no field has tag ${tag}: the server's protos changed`);
      members.set(name, this.#readField(r, proto, proto[name] as Field, members.get(name)));
    }
    if (r.position > end) fail("BAD_MESSAGE", "a field runs past the end of its message");
    return Object.fromEntries(members);
  }

  #readField(r: Reader, proto: Proto, { option, type }: Field, soFar: unknown = []): unknown {
    if (option === "required" || option === "optional") return this.#readValue(r, proto, type);
    if (option === "repeated") {
      const items = soFar as unknown[];
      const count = wireTypeOf(type) === COUNTED ? 1 : r.readVarint();
      for (let i = 0; i < count; i++) items.push(this.#readValue(r, proto, type));
      return items;
    }
    const [keyType, valueType] = this.#entryTypes(proto, type);
    const entries = new Map<unknown, unknown>();
    for (let left = r.readVarint(); left > 0; left--) {
      entries.set(this.#readValue(r, proto, keyType), this.#readValue(r, proto, valueType));
    }
    return option === "map" ? entries : Object.fromEntries(entries);
  }

  #readValue(r: Reader, parent: Proto, type: string): unknown {
    const scalar = own(SCALARS, type);
    if (scalar) return scalar.read(r);
    const size = r.readVarint();
    return this.#readMessage(r, this.#nested(parent, type), r.position + size);
  }

  #writeMessage(w: Writer, proto: Proto, value: unknown, path: string): Writer {
    const members = expectObject(value, path);
    for (const [name, field] of fieldsOf(proto)) {
      const member = own(members, name);
      if (member != null) this.#writeField(w, proto, field, member, `${path}.${name}`);
      else if (field.option === "required") fail("BAD_ARGUMENT", `${path}.${name} is required`);
    }
    return w;
  }

  #writeField(w: Writer, proto: Proto, { option, type, tag }: Field, value: unknown, path: string): void {
    const tagged = (): Writer => w.writeVarint(tag * 8 + wireTypeOf(type));
    if (option === "required" || option === "optional") {
      this.#writeValue(tagged(), proto, type, value, path);
    } else if (option === "repeated") {
      if (!Array.isArray(value)) fail("BAD_ARGUMENT", `${path} must be an array`);
      const isPacked = wireTypeOf(type) !== COUNTED;
      if (isPacked) tagged().writeVarint(value.length);
      for (const item of value) this.#writeValue(isPacked ? w : tagged(), proto, type, item, path);
    } else {
      const [keyType, valueType] = this.#entryTypes(proto, type);
      const entries = Object.entries(expectObject(value, path));
      tagged().writeVarint(entries.length);
      for (const [key, item] of entries) {
        this.#writeValue(w, proto, keyType, keyType === "string" ? key : Number(key), path);
        this.#writeValue(w, proto, valueType, item, path);
      }
    }
  }

  #writeValue(w: Writer, parent: Proto, type: string, value: unknown, path: string): void {
    const scalar = own(SCALARS, type);
    if (!scalar) {
      writeCounted(w, this.#writeMessage(new Writer({ endian: "little" }), this.#nested(parent, type), value, path));
      return;
    }
    try {
      scalar.write(w, value as never);
    } catch (error) {
      fail("BAD_ARGUMENT", `${path} is no ${type}: ${(error as Error).message}`);
    }
  }
}

function expectObject(value: unknown, path: string): Record<string, unknown> {
  if (Object(value) !== value || Array.isArray(value)) fail("BAD_ARGUMENT", `${path} must be an object`);
  return value as Record<string, unknown>;
}
