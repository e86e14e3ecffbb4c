import assert from "node:assert/strict";
import { test } from "node:test";
import { runInNewContext } from "node:vm";
import { Reader, Writer } from "tickwire";
import { openClient } from "../support/fake-socket.ts";
import { hex } from "../support/packets.ts";
import vectors from "../vectors/byte-array.json" with { type: "json" };
import varints from "../vectors/varints.json" with { type: "json" };

const readerOf = (bytes: string) => new Reader(Buffer.from(bytes, "hex"));
const longs = [
  { type: "Long", value: -(2n ** 63n), big: "8000000000000000", little: "0000000000000080" },
  { type: "UnsignedLong", value: 2n ** 64n - 2n, big: "fffffffffffffffe", little: "feffffffffffffff" },
];
const more = [
  { type: "UnsignedByte", value: 255, big: "ff", little: "ff" },
  { type: "UTF", value: "a\0b", big: "0003610062", little: "0300610062" },
  { type: "UTFBytes", value: "\ufeff\0", big: "efbbbf00", little: "efbbbf00" },
];

for (const endian of ["big", "little"] as const) {
  test(`every vector is written and read back, ${endian}-endian`, () => {
    for (const { type, value, [endian]: bytes } of [...vectors.values, ...longs, ...more]) {
      assert.equal(hex(new Writer({ endian })[`write${type}`](value).toBytes()), bytes, type);
      const reader = new Reader(Buffer.from(bytes, "hex"), { endian });
      assert.equal(reader[`read${type}`](), value);
      assert.equal(reader.bytesAvailable, 0);
    }
  });
}

test("the login packet leaves as Egret writes it", async (t) => {
  const { client, socket } = await openClient(t);
  const { cmd, fields, packet } = vectors.login;
  client.send(cmd, (w) => fields.forEach(([type, value]) => w[`write${type}`](value)));
  assert.deepEqual(socket.sent, [packet]);
});

test("each integer takes its whole range and nothing else", () => {
  const ranges = {
    Byte: [-128, 255],
    UnsignedByte: [0, 255],
    Short: [-32768, 65535],
    UnsignedShort: [0, 65535],
    Int: [-(2 ** 31), 2 ** 32 - 1],
    UnsignedInt: [0, 2 ** 32 - 1],
    Long: [-(2n ** 63n), 2n ** 63n - 1n],
    UnsignedLong: [0n, 2n ** 64n - 1n],
    Varint: [0, 2 ** 32 - 1],
    Varint64: [0n, 2n ** 64n - 1n],
    Zigzag: [-(2 ** 31), 2 ** 31 - 1],
    Zigzag64: [-(2n ** 63n), 2n ** 63n - 1n],
  };
  for (const [type, range] of Object.entries(ranges)) {
    const [min, max] = range;
    const one = typeof min === "bigint" ? 1n : 1;
    const writer = new Writer()[`write${type}`](min)[`write${type}`](max);
    const { length } = writer;
    for (const value of [min - one, max + one, 1.5, NaN, Infinity, 2 ** 53]) {
      assert.throws(() => writer[`write${type}`](value), { code: "OUT_OF_RANGE" }, `${type} ${value}`);
    }
    assert.equal(writer.length, length);
  }
});

test("a float may be NaN or infinite, but may not overflow", () => {
  const reader = new Reader(new Writer().writeFloat(NaN).writeFloat(-Infinity).writeFloat(-0).toBytes());
  assert.deepEqual([reader.readFloat(), reader.readFloat(), reader.readFloat()], [NaN, -Infinity, -0]);
  assert.throws(() => new Writer().writeFloat(1e39), { code: "OUT_OF_RANGE" });
});

test("a value of the wrong type is a typed error, and writes nothing", () => {
  const writer = new Writer();
  for (const type of [
    "Boolean",
    "Byte",
    "Int",
    "Long",
    "Varint",
    "Zigzag64",
    "Float",
    "Double",
    "UTF",
    "UTFBytes",
    "Bytes",
  ]) {
    for (const value of [undefined, null, {}, Symbol("odd"), Object.create(null), type.startsWith("UTF") ? 1 : "1"]) {
      assert.throws(() => writer[`write${type}`](value), { name: "TickwireError" }, `${type}, ${typeof value}`);
    }
  }
  assert.equal(writer.length, 0);
});

test("a string's limit is 65,535 bytes, not characters", () => {
  const longest = "登".repeat(21845);
  assert.equal(new Reader(new Writer().writeUTF(longest).toBytes()).readUTF(), longest);
  assert.throws(() => new Writer().writeUTF(`${longest}a`), { code: "OUT_OF_RANGE" });
});

test("text that is not Unicode is BAD_STRING both ways", () => {
  assert.throws(() => new Writer().writeUTF("\ud83d"), { code: "BAD_STRING" });
  assert.throws(() => new Writer().writeUTFBytes("a\ude00"), { code: "BAD_STRING" });
  for (const bytes of ["0001ff", "0002c080", "0003eda080", "0002f09f"]) {
    const reader = readerOf(bytes);
    assert.throws(() => reader.readUTF(), { code: "BAD_STRING" });
    assert.equal(reader.position, 0);
  }
});

test("a read past the end throws and consumes nothing", () => {
  for (const { type, big } of [...vectors.values, ...longs].filter(({ type }) => type !== "UTFBytes")) {
    const reader = readerOf(big.slice(0, -2));
    assert.throws(() => reader[`read${type}`](), { code: "READ_PAST_END" }, type);
    assert.equal(reader.position, 0);
  }
  assert.throws(() => readerOf("61").readBytes(2), { code: "READ_PAST_END" });
  assert.throws(() => readerOf("61").readUTFBytes(2), { code: "READ_PAST_END" });
});

test("counts and positions stay inside the bytes", () => {
  const reader = new Reader(Uint8Array.of(1, 2, 3, 4).subarray(1, 3));
  for (const odd of [-1, 0.5, NaN, 3, 2 ** 32, "1"]) {
    assert.throws(() => reader.readBytes(odd), { name: "TickwireError" });
    assert.throws(() => (reader.position = odd), { name: "TickwireError" });
  }
  assert.equal(hex(reader.readBytes(0)), "");
  assert.equal(hex(reader.readBytes()), "0203");
});

test("a writer fills in a count afterwards, grows, and takes its own bytes", () => {
  const writer = new Writer().writeShort(0).writeBytes(new Uint8Array(5000).fill(7));
  writer.position = 0;
  writer.writeShort(5000).position = writer.length;
  assert.equal(hex(writer.writeBytes(writer).toBytes()), `1388${"07".repeat(5000)}`.repeat(2));
  assert.equal(hex(writer.clear().writeByte(1).toBytes()), "01");
});

test("a string written over earlier bytes leaves the later ones alone", () => {
  const writer = new Writer().writeUTFBytes("abcdef");
  writer.position = 0;
  assert.throws(() => writer.writeUTF("x".repeat(65536)), { code: "OUT_OF_RANGE" });
  assert.equal(hex(writer.writeUTF("z").toBytes()), "00017a646566");
});

const valueOf = ({ type, value }) => (type.endsWith("64") ? BigInt(value) : Number(value));

test("varints are written as the shared vectors say", () => {
  for (const vector of varints.values) {
    assert.equal(hex(new Writer()[`write${vector.type}`](valueOf(vector)).toBytes()), vector.hex);
  }
});

test("a varint is read whole or not at all", () => {
  function assertRefused(type, bytes, code) {
    const reader = readerOf(bytes);
    assert.throws(() => reader[`read${type}`](), { code }, `${type} ${bytes}`);
    assert.equal(reader.position, 0);
  }
  for (const vector of [...varints.values, ...varints.padded]) {
    const reader = readerOf(vector.hex);
    assert.deepEqual([reader[`read${vector.type}`](), reader.bytesAvailable], [valueOf(vector), 0]);
    for (let end = 0; end < vector.hex.length; end += 2) {
      assertRefused(vector.type, vector.hex.slice(0, end), "READ_PAST_END");
    }
  }
  for (const { type, hex: bytes } of varints.invalid) assertRefused(type, bytes, "OUT_OF_RANGE");
});

test("writeBytes takes Egret's offset and length", () => {
  for (const source of [Uint8Array.of(1, 2, 3, 4), new Writer().writeInt(0x01020304)]) {
    const written = (...range) => hex(new Writer().writeBytes(source, ...range).toBytes());
    assert.deepEqual(
      [written(1, 2), written(0, 1), written(1), written(1, 0), written(0, 0), written(4)],
      ["0203", "01", "020304", "020304", "01020304", ""],
    );
    for (const range of [[5], [-1], [0.5], [1, 4], [0, -1]]) {
      assert.throws(() => written(...range), { code: "OUT_OF_RANGE" }, `${range}`);
    }
  }
});

test("Egret's other calls throw, and move nothing", () => {
  const reader = readerOf("01020304");
  for (const args of [[new Writer()], [new Uint8Array(4), 0, 2], [undefined, 0, 2], [1, 2]]) {
    assert.throws(() => reader.readBytes(...args), { code: "BAD_ARGUMENT", message: /fills no target/ });
  }
  assert.equal(reader.position, 0);
  for (const bytes of [new ArrayBuffer(4), new Uint8Array()]) {
    assert.throws(() => new Writer(bytes), { code: "BAD_OPTION" });
  }
});

test("Egret's other properties throw, also in code that is not strict", () => {
  const set = runInNewContext("(cursor, name) => { cursor[name] = 0; }");
  const lacking = ["endian", "readAvailable", "buffer", "rawBuffer", "bufferOffset", "bytes", "dataView"];
  for (const cursor of [readerOf("01"), new Writer().writeByte(1)]) {
    for (const name of lacking) assert.throws(() => cursor[name], { code: "BAD_ARGUMENT" }, name);
    for (const name of [...lacking, "length", "bytesAvailable"]) {
      assert.throws(() => set(cursor, name), { code: "BAD_ARGUMENT", message: new RegExp(`^${name} `) });
    }
    assert.equal(cursor.length, 1);
  }
  assert.throws(() => new Writer().bytesAvailable, { code: "BAD_ARGUMENT" });
});

test("bytes of another realm are read and written", () => {
  for (const form of ["bytes.buffer.slice(1)", "bytes.subarray(1)", "new DataView(bytes.buffer, 1)"]) {
    const foreign = runInNewContext(`const bytes = Uint8Array.of(1, 2, 3); ${form}`);
    assert.equal(new Reader(foreign).readShort(), 0x0203);
    assert.equal(hex(new Writer().writeBytes(foreign).toBytes()), "0203");
  }
});

test("a cursor does not pass for a plain object, which Vue would wrap in a Proxy", () => {
  assert.deepEqual([readerOf(""), new Writer()].map(String), ["[object Reader]", "[object Writer]"]);
});

test("a writer whose bytes were copied out writes on, beside the next in the pool", () => {
  for (const length of [0, 5, 48, 49, 300]) {
    const writer = new Writer().writeBytes(new Uint8Array(length).fill(7));
    const target = new Uint8Array(length + 2);
    writer.copyTo(target, 1);
    const next = new Writer().writeByte(9);
    writer.writeByte(8);
    const sevens = "07".repeat(length);
    assert.deepEqual([target, writer.toBytes(), next.toBytes()].map(hex), [`00${sevens}00`, `${sevens}08`, "09"]);
  }
});
