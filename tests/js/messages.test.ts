import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { runInNewContext } from "node:vm";
import protobuf from "protobufjs";
import { array, bytes, enumOf, map, message, optional, Reader, TickwireError, Writer } from "tickwire";
import { hex } from "../support/packets.ts";

const vectors = JSON.parse(readFileSync(new URL("../vectors/messages.json", import.meta.url), "utf8"));

const scalarNames = ["u8", "u16", "u32", "i8", "i16", "i32", "f32", "f64", "bool", "string"];
const point = { x: "f32", y: "f32" };
const types = {
  Scalars: message("Scalars", 1, Object.fromEntries(scalarNames.map((name) => [name, name]))),
  Longs: message("Longs", 2, { unsigned: "u64", signed: "i64" }),
  Player: message("Player", 3, { id: "i32", pos: point, path: array(point), nick: optional("string") }),
  Counts: message("Counts", 4, {
    grid: array(array("u16"), "u8"),
    wide: optional(array("i16", "u32")),
    blob: "bytes",
    tiny: bytes("u8"),
  }),
  Empty: message("Empty", 5, {}),
  Table: message("Table", 6, {
    phase: enumOf("Lobby", "Playing", "Over"),
    seats: map("u32", point),
    bids: map("string", optional("u8"), "u8"),
  }),
  Grown: message("Grown", 7, {
    id: "u8",
    marks: array(optional("u8")),
    level: optional("u8"),
    extra: { title: optional("u8") },
  }),
};

/** Restores what JSON cannot hold. */
const revive = {
  Longs: (value) => ({ unsigned: BigInt(value.unsigned), signed: BigInt(value.signed) }),
  Player: (value) => ({ nick: undefined, ...value }),
  Counts: (value) => ({ ...value, blob: Uint8Array.from(value.blob), tiny: Uint8Array.from(value.tiny) }),
  Table: ({ phase, seats, bids }) => ({
    phase,
    seats: new Map(Object.entries(seats).map(([id, seat]) => [Number(id), seat])),
    bids: new Map(Object.entries(bids).map(([name, bid]) => [name, bid ?? undefined])),
  }),
  Grown: (value) => ({ ...value, marks: value.marks.map((mark) => mark ?? undefined) }),
};

const unhex = (text) => Buffer.from(text.replaceAll(" ", ""), "hex");

function encode(type, value, options?) {
  const writer = new Writer(options);
  type.write(writer, value);
  return writer.toBytes();
}

function assertFails(action, code, start) {
  assert.throws(action, (error) => {
    assert.ok(error instanceof TickwireError, error);
    assert.deepEqual([error.code, error.message.slice(0, start.length)], [code, start]);
    return true;
  });
}

for (const endian of ["big", "little"]) {
  test(`values match the shared vectors, ${endian}-endian, and a cut body is refused unless only optionals are missing`, () => {
    for (const vector of vectors.values) {
      const type = types[vector.message];
      const value = revive[type.name]?.(vector.value) ?? vector.value;
      const body = unhex(vector[endian]);
      assert.equal(hex(encode(type, value, { endian })), hex(body));
      assert.deepEqual(type.read(new Reader(body, { endian })), value);
      for (let length = 0; length < body.length; length++) {
        const read = () => type.read(new Reader(body.subarray(0, length), { endian }));
        if (!vector.mayEnd?.includes(length)) assertFails(read, "READ_PAST_END", `${type.name}.`);
        else assert.match(hex(encode(type, read(), { endian })), new RegExp(`^${hex(body.subarray(0, length))}(00)+$`));
      }
    }
  });
}

test("varint fields match the shared vector", () => {
  const Varints = message("Varints", 8, {
    small: "varint",
    large: "varint64",
    step: optional("zigzag"),
    debt: "zigzag64",
    ids: array("varint", "varint"),
  });
  const { value: json, hex: body } = vectors.varints;
  const value = { ...json, large: BigInt(json.large), debt: BigInt(json.debt) };
  assert.equal(hex(encode(Varints, value)), hex(unhex(body)));
  assert.deepEqual(Varints.read(new Reader(unhex(body))), value);
});

test("an enum's 129th name takes a second byte", () => {
  const Item = message("Item", 1, { kind: enumOf(...Array.from({ length: 200 }, (_, index) => `item${index}`)) });
  assert.equal(hex(encode(Item, { kind: "item128" })), "8001");
  assert.deepEqual(Item.read(new Reader(unhex("8001"))), { kind: "item128" });
});

test("a declaration, a Map and bytes may come from another realm", () => {
  const Bag = message("Bag", 1, { at: runInNewContext('({ x: "u8" })'), items: map("u32", "bytes") });
  const value = runInNewContext("({ at: { x: 1 }, items: new Map([[2, Uint8Array.of(3).buffer]]) })");
  assert.equal(hex(encode(Bag, value)), "01" + "0001" + "00000002" + "000103");
});

test("a message type works behind a Proxy, as in Vue's reactive()", () => {
  const One = new Proxy(message("One", 1, { n: new Proxy(array("u8"), {}) }), {});
  assert.deepEqual(One.read(new Reader(encode(One, { n: [1] }))), { n: [1] });
});

test("bad bodies match the shared vectors", () => {
  for (const { message: name, big, code, start } of vectors.badBodies) {
    assertFails(() => types[name].read(new Reader(unhex(big))), code, start);
  }
  assert.throws(() => types.Player.read(new Reader(unhex(""))), { cmd: 3 });
});

test("trailing bytes stay in the reader, and each read makes a new value", () => {
  const One = message("One", 1, { n: "u8" });
  const reader = new Reader(unhex("010203"));
  assert.deepEqual([One.read(reader), One.read(reader), reader.bytesAvailable], [{ n: 1 }, { n: 2 }, 1]);
});

test("an optional tells absent from falsy, and takes null", () => {
  const Maybe = message("Maybe", 1, { n: optional("u8") });
  assert.deepEqual(
    [{}, { n: null }, { n: 0 }].map((value) => hex(encode(Maybe, value))),
    ["00", "00", "0100"],
  );
});

test("a value that does not fit names its field", () => {
  for (const [field, value, code, path = ""] of [
    ["u8", -1, "OUT_OF_RANGE"],
    ["i8", 128, "OUT_OF_RANGE"],
    ["i16", 32768, "OUT_OF_RANGE"],
    ["i32", 2 ** 31, "OUT_OF_RANGE"],
    ["i64", 2n ** 63n, "OUT_OF_RANGE"],
    ["u16", 1.5, "OUT_OF_RANGE"],
    ["f32", undefined, "BAD_ARGUMENT"],
    ["bool", "no", "BAD_ARGUMENT"],
    ["string", "\ud800", "BAD_STRING"],
    ["bytes", [1], "BAD_ARGUMENT"],
    [bytes("u8"), new Uint8Array(256), "OUT_OF_RANGE"],
    [array("u8", "u8"), Array(256).fill(0), "OUT_OF_RANGE"],
    [array("string"), "abc", "BAD_ARGUMENT"],
    [array("u8"), Array(1), "BAD_ARGUMENT", "[0]"],
    ["varint", -1, "OUT_OF_RANGE"],
    ["zigzag", 2 ** 31, "OUT_OF_RANGE"],
    [enumOf("a", "b"), "c", "BAD_ARGUMENT"],
    [enumOf("a", "b"), 0, "BAD_ARGUMENT"],
    [map("string", "u8"), { a: 1 }, "BAD_ARGUMENT"],
    [map("u32", "u8"), new Map([["1", 1]]), "BAD_ARGUMENT", "[0]"],
    [map("u32", point), new Map().set(7, { x: 1, y: 2 }).set(9, { x: 1 }), "BAD_ARGUMENT", "[1].y"],
    [point, null, "BAD_ARGUMENT"],
    [optional(array(point)), [{ x: 1, y: 2 }, { x: 1 }], "BAD_ARGUMENT", "[1].y"],
  ]) {
    assertFails(() => encode(message("M", 1, { f: field }), { f: value }), code, `M.f${path}: `);
  }
});

test("a bad declaration is refused at once", () => {
  const loop = {};
  loop.self = loop;
  for (const fields of [undefined, null, "u8", [], array("u8"), loop, { encode: () => null }, { b: "u8", 1: "u8" }]) {
    assertFails(() => message("M", 1, fields), "BAD_ARGUMENT", "M: ");
  }
  for (const field of ["int", "toString", undefined, 1, ["u8"], {}, array]) {
    assertFails(() => message("M", 1, { pos: { x: field } }), "BAD_ARGUMENT", "M: x cannot be ");
    assertFails(() => array(field), "BAD_ARGUMENT", "a field cannot be ");
  }
  for (const cmd of [1.5, undefined]) assertFails(() => message("M", cmd, {}), "BAD_ARGUMENT", "M: ");
  assertFails(() => message(1, 1, {}), "BAD_ARGUMENT", "1: ");
  assertFails(() => bytes("i16"), "BAD_ARGUMENT", "a count cannot be i16");
  assertFails(() => map("f32", "u8"), "BAD_ARGUMENT", "a map's key cannot be f32");
  for (const names of [[], ["a", "a"], [1], [["a", "b"]]])
    assertFails(() => enumOf(...names), "BAD_ARGUMENT", "enumOf ");
});

test("any other name is an ordinary field", () => {
  const names = ["encode", "decode", "constructor", "__proto__"];
  const Odd = message("Odd", 1, Object.fromEntries(names.map((name) => [name, "u8"])));
  const value = Odd.read(new Reader(unhex("00010203")));
  assert.deepEqual(
    Object.entries(value),
    names.map((name, index) => [name, index]),
  );
  assert.equal(hex(encode(Odd, value)), "00010203");
});

test("a message can bring a protobuf codec", () => {
  const schema = protobuf.parse('syntax = "proto3"; message Chat { int32 id = 1; string text = 2; }');
  const proto = schema.root.lookupType("Chat");
  const Chat = message("Chat", 9, {
    encode(value) {
      const problem = proto.verify(value);
      if (problem) throw new TypeError(problem);
      return proto.encode(value).finish();
    },
    decode: (body) => proto.decode(body),
  });
  assert.equal(hex(encode(Chat, { id: 150, text: "hi" })), "08960112026869");
  assert.deepEqual({ ...Chat.read(new Reader(unhex("08960112026869"))) }, { id: 150, text: "hi" });
  assert.throws(
    () => Chat.read(new Reader(unhex("120568"))),
    (error) => error.code === "BAD_MESSAGE" && error.message.startsWith("Chat: ") && error.cause instanceof RangeError,
  );
  assertFails(() => encode(Chat, { text: 5 }), "BAD_ARGUMENT", "Chat: TypeError: text");

  const Unfinished = message("Unfinished", 9, { encode: (value) => proto.encode(value), decode: () => null });
  assertFails(() => encode(Unfinished, {}), "BAD_ARGUMENT", "Unfinished: expected bytes");
});
