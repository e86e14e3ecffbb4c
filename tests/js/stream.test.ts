import assert from "node:assert/strict";
import { test } from "node:test";
import { Writer } from "tickwire";
import { openClient } from "../support/fake-socket.ts";
import { hex, packet } from "../support/packets.ts";

/** Records the packets of `cmds`, framed again, as hex. */
function record(client, cmds) {
  const seen = [];
  for (const cmd of cmds) client.handle(cmd, (r) => seen.push(hex(packet(r.cmd, r.readBytes()))));
  return seen;
}

test("a stream cut at any two bytes gives the same packets", async (t) => {
  const { client, socket } = await openClient(t);
  const seen = record(client, [0, 40000, 65535]);
  const packets = [packet(0), packet(65535, [1, 2, 3, 4, 5]), packet(40000), packet(0, [9])];
  const stream = Buffer.concat(packets);
  for (let first = 0; first <= stream.length; first++) {
    for (let second = first; second <= stream.length; second++) {
      socket.receive(stream.subarray(0, first));
      socket.receive(stream.subarray(first, second));
      socket.receive(stream.subarray(second));
      assert.deepEqual(seen.splice(0), packets.map(hex), `cut at ${first} and ${second}`);
    }
  }
});

test("lengths up to 65,535 are unsigned", async (t) => {
  const { client, socket } = await openClient(t);
  const seen = record(client, [1]);
  const packets = [32763, 32764, 65531].map((size) =>
    packet(
      1,
      Uint8Array.from({ length: size }, (_, i) => i),
    ),
  );
  const stream = Buffer.concat(packets);
  socket.receive(stream);
  for (let at = 0; at < stream.length; at += 1000) socket.receive(stream.subarray(at, at + 1000));
  assert.deepEqual(seen, [...packets, ...packets].map(hex));
});

test("a message of 20,000 packets arrives whole and in order", async (t) => {
  const { client, socket } = await openClient(t);
  const seen = record(client, [0, 1, 2]);
  const packets = Array.from({ length: 20_000 }, (_, i) => packet(i % 3, [i, i >> 8]));
  socket.receive(...packets);
  assert.deepEqual(seen, packets.map(hex));
});

test("a length under 4 delivers what came before it, then closes with BAD_LENGTH", async (t) => {
  for (const length of [0, 1, 2, 3]) {
    const { client, socket } = await openClient(t);
    const seen = record(client, [1]);
    client.on("close", ({ error }) => seen.push(error?.code));
    socket.receive(packet(1, [7]), Uint8Array.of(0, length, 0, 1), packet(1, [8]));
    assert.deepEqual(seen, ["0005000107", "BAD_LENGTH"]);
    assert.equal(socket.closes.length, 1);
  }
});

test("a text message is skipped with a warning, even inside a packet", async (t) => {
  const { client, socket, warnings } = await openClient(t);
  const seen = record(client, [1]);
  socket.receive(packet(1, [7]).subarray(0, 3));
  socket.onmessage({ data: "hello" });
  socket.receive(packet(1, [7]).subarray(3));
  assert.deepEqual([seen, warnings], [["0005000107"], ["BAD_MESSAGE"]]);
});

test("too large a body throws and sends nothing", async (t) => {
  const { client, socket } = await openClient(t);
  for (const body of [new Uint8Array(65532), (w) => w.writeBytes(new Uint8Array(65532))]) {
    assert.throws(() => client.send(1, body), { code: "PACKET_TOO_LARGE" });
  }
  assert.ok(client.send(65535, new Uint8Array(65531)));
  assert.deepEqual(socket.sent, [`ffffffff${"00".repeat(65531)}`]);
});

test("every kind of body gives the same bytes", async (t) => {
  const { client, socket } = await openClient(t);
  const { buffer } = Uint8Array.of(0, 1, 2, 0);
  const bodies = [
    new Uint8Array(buffer, 1, 2),
    new DataView(buffer, 1, 2),
    buffer.slice(1, 3),
    new Writer().writeShort(258),
    client.writer().writeShort(258),
    (w) => w.writeShort(258),
  ];
  for (const body of bodies) client.send(7, body);
  assert.deepEqual(
    socket.sent,
    bodies.map(() => "000600070102"),
  );
});

test("a command or body that makes no sense throws and sends nothing", async (t) => {
  const { client, socket } = await openClient(t);
  for (const cmd of [-1, 65536, 2 ** 32 + 1, 1.5, NaN, "1", null, undefined, 1n]) {
    assert.throws(() => client.send(cmd), { name: "TickwireError" }, String(cmd));
  }
  for (const body of ["text", 5, [1], {}, async (w) => w.writeByte(await Promise.resolve(1))]) {
    assert.throws(() => client.send(1, body), { code: "BAD_ARGUMENT" }, String(body));
  }
  assert.deepEqual(socket.sent, []);
});
