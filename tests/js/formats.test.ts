import assert from "node:assert/strict";
import { test } from "node:test";
import { Client, message, Writer } from "tickwire";
import { openClient, record } from "../support/fake-socket.ts";
import { hex, pieces, unhex } from "../support/packets.ts";
import vectors from "../vectors/formats.json" with { type: "json" };

const LENGTH = ["length", "u16"];
const CMD = ["cmd", "u16"];
const parts = (r) => ({ cmd: r.cmd, header: { ...r.header }, body: hex(r.readBytes()) });

for (const { name, format, packets } of vectors.formats) {
  test(`${name}: sends and receives its vectors`, async (t) => {
    const { client, socket, warnings } = await openClient(t, { format });
    const [cmds, wires] = [packets.map((p) => p.cmd), packets.map((p) => p.wire)];
    for (const { cmd, header, body } of packets) client.send(cmd, unhex(body), { header });
    assert.deepEqual(socket.sent, wires);

    const seen = record(client, cmds, parts);
    const expected = packets.map(({ cmd, header, body }) => ({ cmd, header, body }));
    const stream = unhex(wires.join(""));
    const cuttings = name === "Leaf" ? [wires.map(unhex)] : Array.from(stream, (_, i) => pieces(stream, i + 1));
    for (const messages of cuttings) {
      for (const piece of messages) socket.receive(piece);
      assert.deepEqual(seen.splice(0), expected);
    }
    assert.deepEqual(warnings, []);
  });
}

test("a header for sending has its own fields, set by the send, a default or 0", async (t) => {
  const sendHeader = [["magic", "u8", 0xab], LENGTH, CMD, ["seq", "u8"]];
  const format = { header: [LENGTH, CMD, ["error", "i8"]], sendHeader, lengthCounts: "packet" };
  const { client, socket } = await openClient(t, { format });
  client.send(1);
  client.send(1, unhex("ff"), { header: { seq: 7, magic: 1 } });
  for (const [header, code] of [
    [{ seq: 256 }, "OUT_OF_RANGE"],
    [{ seq: -1 }, "OUT_OF_RANGE"],
    [{ seq: 1.5 }, "OUT_OF_RANGE"],
    [{ error: 1 }, "BAD_ARGUMENT"],
    [{ length: 1 }, "BAD_ARGUMENT"],
  ]) {
    assert.throws(() => client.send(1, undefined, { header }), { code });
  }
  assert.throws(() => client.send(1, undefined, { seq: 7 }), { code: "BAD_OPTION" });
  assert.deepEqual(socket.sent, ["ab0006000100", "010007000107ff"]);

  const seen = record(client, [2], parts);
  socket.receive(unhex("0005 0002 ff"));
  assert.deepEqual(seen, [{ cmd: 2, header: { error: -1 }, body: "" }]);
});

test("each packet keeps its own header across runs, holds and unknown commands", async (t) => {
  const format = {
    header: [
      ["length", "u8"],
      ["cmd", "u8"],
      ["seq", "u16"],
    ],
    lengthCounts: "body",
  };
  const { client, socket } = await openClient(t, { format });
  const readers = record(client, [1], (r) => r);
  client.observe(1, (r) => r.header.seq % 100 === 1 && client.hold()());
  const numbers = Array.from({ length: 900 }, (_, i) => i);
  socket.receive(...numbers.map((i) => Uint8Array.of(0, i === 5 ? 2 : 1, i >> 8, i & 255)));
  assert.deepEqual(
    readers.map((r) => r.header.seq),
    numbers.toSpliced(5, 1),
  );
});

test("an impossible or misspelt description is BAD_OPTION, naming the cause", () => {
  for (const [format, message] of [
    ["int32", /int32le/],
    [{}, /header/],
    [{ type: "xml" }, /type/],
    [{ header: [LENGTH, CMD] }, /lengthCounts is required/],
    [{ header: [CMD], sendHeader: [LENGTH] }, /lengthCounts is required/],
    [{ header: [["len", "u16"], CMD], lengthCounts: "body" }, /need a field named "length"/],
    [{ header: [LENGTH], lengthCounts: "all" }, /lengthCounts/],
    [{ header: [LENGTH], lengthcounts: "body" }, /lengthcounts/],
    [{ header: [CMD, CMD] }, /"cmd" is there twice/],
    [{ header: [["cmd", "u128"]] }, /type/],
    [{ header: ["cmd", "u16"] }, /\[name, type/],
    [{ header: [["cmd", "u8", 1]] }, /default/],
    [{ header: [["magic", "u8", 256]] }, /"magic".*does not fit/],
    [{ header: [CMD], endian: "LE" }, /endian/],
    [{ header: [CMD], strings: "utf16" }, /strings/],
    [{ header: [CMD], maxPacket: 1 }, /maxPacket/],
    [{ header: [CMD], maxPacket: Infinity }, /maxPacket/],
    [{ type: "json", maxPacket: 0 }, /maxPacket/],
    [{ type: "json", key: "retCode" }, /errorKey/],
    [{ type: "json", header: [CMD] }, /header/],
    [{ type: "text", delimiter: " " }, /delimiter/],
    [{ type: "text", frames: "utf8" }, /frames/],
  ]) {
    assert.throws(() => new Client({ url: "ws://127.0.0.1:0", format }), { code: "BAD_OPTION", message });
  }
});

test("a command that the header cannot carry is refused", async (t) => {
  const { client, socket } = await openClient(t, { format: { header: [LENGTH], lengthCounts: "body" } });
  for (const cmd of [1, "login"]) {
    assert.throws(() => client.send(cmd), { code: "OUT_OF_RANGE" });
    assert.throws(() => client.handle(cmd, assert.fail), { code: "OUT_OF_RANGE" });
  }
  assert.deepEqual(socket.sent, []);
});

test("bodies follow the format's encoding, and a Writer in another is refused", async (t) => {
  const { client, socket } = await openClient(t, { format: "int32le" });
  for (const options of [undefined, { endian: "little" }, { strings: "u32" }]) {
    assert.throws(() => client.send(1, new Writer(options)), { code: "BAD_ARGUMENT" });
  }
  const Hello = message("Hello", 1, { name: "string", level: "u16" });
  client.send(1, client.writer().writeUTF("hi").writeShort(3));
  client.send(1, (w) => w.writeUTF("hi").writeShort(3));
  client.send(Hello, { name: "hi", level: 3 });
  const wire = unhex("01000000 08000000 02000000 6869 0300");
  assert.deepEqual(socket.sent, Array(3).fill(hex(wire)));

  const seen = [];
  client.handle(Hello, (m) => seen.push(m)).observe(1, (r) => seen.push(r.readUTF()));
  const reply = client.request(Hello, { name: "", level: 0 }, { reply: Hello });
  socket.receive(wire);
  assert.deepEqual(await reply, { name: "hi", level: 3 });
  assert.deepEqual(seen, ["hi"]);
});

test("a bad length ends the connection at its header, and the error shows the bytes", async (t) => {
  for (const [header, code] of [
    ["01000000 01001000", "PACKET_TOO_LARGE"],
    ["00000001 00000005", "PACKET_TOO_LARGE"],
    ["01000000 ffffffff", "BAD_LENGTH"],
  ]) {
    const { client, socket, closes } = await openClient(t, { format: "int32le" });
    const seen = record(client, [1], (r) => r.length);
    socket.receive(unhex("01000000 00000000"), unhex(header));
    assert.deepEqual([seen, closes[0].error.code], [[0], code]);
    assert.ok(closes[0].error.message.replaceAll(" ", "").includes(hex(unhex(header))), closes[0].error.message);
  }
});

test("a packet of exactly maxPacket passes both ways, and arrives in small pieces", async (t) => {
  const { client, socket } = await openClient(t, { format: "int32le" });
  const body = Buffer.alloc(1 << 20, "abc");
  assert.throws(() => client.send(1, new Uint8Array(body.length + 1)), { code: "PACKET_TOO_LARGE" });
  assert.equal(client.send(1, body), true);
  const seen = record(client, [1], (r) => body.equals(r.readBytes()));
  for (const piece of pieces(unhex(socket.sent[0]), 16)) socket.receive(piece);
  assert.deepEqual(seen, [true]);
});

test("without a length, a message must hold the header and fit maxPacket", async (t) => {
  for (const [bytes, code] of [
    ["00", "BAD_LENGTH"],
    ["0001 000000", "PACKET_TOO_LARGE"],
  ]) {
    const { socket, closes } = await openClient(t, { format: { header: [CMD], maxPacket: 4 } });
    socket.receive(unhex(bytes));
    assert.equal(closes[0].error.code, code);
  }
});
