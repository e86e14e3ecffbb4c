import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate } from "node:timers/promises";
import { closedClient, FakeSocket, openClient } from "../support/fake-socket.ts";
import { hex, packet } from "../support/packets.ts";

const numbered = (count) => Array.from({ length: count }, (_, i) => packet(1, [i]));

for (const ending of ["close", "destroy"]) {
  test(`${ending} in a handler stops the rest of the message`, async (t) => {
    const { client, socket, errors } = await openClient(t);
    const handler = t.mock.fn(() => client[ending]());
    client.handle(1, handler);
    socket.receive(...numbered(3));
    await setImmediate();
    assert.deepEqual([handler.mock.callCount(), socket.closes.length, errors], [1, 1, []]);
  });

  test(`${ending} is safe in every listener`, async (t) => {
    const logged = t.mock.method(console, "error", () => {});
    for (const event of ["open", "warning", "error", "close"]) {
      const { client, sockets, errors } = closedClient(t);
      client.on(event, () => client[ending]());
      void client.handle(1, (r) => r.readInt()).connect();
      sockets[0].open();
      sockets[0].receive(packet(2), packet(1));
      sockets[0].end(1006);
      await setImmediate();
      assert.deepEqual([client.state, sockets[0].attached], ["closed", false], event);
      assert.deepEqual(
        errors.filter(({ cmd }) => cmd !== 1),
        [],
      );
    }
    assert.equal(logged.mock.callCount(), 0);
  });
}

test("a handler may move to a new connection", async (t) => {
  const { client, socket, sockets } = await openClient(t);
  client.handle(1, () => {
    client.send(2);
    client.close();
    void client.connect();
    client.send(3);
  });
  socket.receive(...numbered(2));
  sockets[1].open();
  assert.deepEqual(
    sockets.map(({ sent }) => sent),
    [[hex(packet(2))], [hex(packet(3))]],
  );
});

test("a close listener may connect again, also when no socket can be made", async (t) => {
  const { client, closes } = closedClient(t, { socket: () => assert.fail("no network") });
  await new Promise((resolve) => {
    client.on("close", () => (closes.length < 3 ? client.connect().catch(() => {}) : resolve(undefined)));
    void client.connect();
  });
  assert.deepEqual(
    closes.map(({ error }) => error.code),
    Array(3).fill("CONNECT_FAILED"),
  );
});

test("a socket that answers inside send keeps the order, and the stack flat", async (t) => {
  const { client, socket } = await openClient(t);
  socket.send = (data) => socket.receive(data);
  let count = 0;
  client.handle(1, (r) => r.readInt() === count && ++count < 20_000 && client.send(1, (w) => w.writeInt(count)));
  client.send(1, (w) => w.writeInt(0));
  assert.equal(count, 20_000);
});

test("the socket factory may destroy its client", async (t) => {
  const socket = new FakeSocket();
  const { client } = closedClient(t, { socket: () => (client.destroy(), socket) });
  await assert.rejects(client.connect(), { code: "DESTROYED" });
  assert.equal(socket.closes.length, 1);
});

test("a body function may send", async (t) => {
  const { client, socket } = await openClient(t);
  client.send(1, (w) => w.writeByte(1).writeBoolean(client.send(2, (inner) => inner.writeByte(2))));
  assert.deepEqual(socket.sent, [packet(2, [2]), packet(1, [1, 1])].map(hex));
});

test("a hold released inside its handler loses and repeats nothing", async (t) => {
  const { client, socket } = await openClient(t);
  const seen = [];
  client.handle(1, () => client.hold()()).observe(1, (r) => seen.push(r.readByte()));
  socket.receive(...numbered(3));
  assert.deepEqual(seen, [0, 1, 2]);
});

test("listeners that fail, or cause their own event, do not loop", async (t) => {
  const [warned, logged] = ["warn", "error"].map((name) => t.mock.method(console, name, () => {}));
  const { client, errors } = closedClient(t);
  client.on("warning", () => assert.ok(client.send(1)));
  client.on("error", () => assert.fail());
  client.send(1);
  assert.deepEqual([errors.length, warned.mock.callCount(), logged.mock.callCount()], [1, 1, 1]);
});

test("readers stay valid while wasm memory grows under their handler", async (t) => {
  const { client, socket, errors } = await openClient(t);
  const ballast = closedClient(t, { maxOutbox: 1 << 30 }).client;
  void ballast.connect();
  const kept = [];
  client.handle(1, (r) => {
    kept.push(r);
    for (let i = 0; i < 64; i++) ballast.send(1, new Uint8Array(65_000));
  });
  client.handle(2, () => {});
  socket.receive(...numbered(8));
  for (let i = 0; i < 100; i++) socket.receive(packet(2, new Uint8Array(5000).fill(255)));
  client.destroy();
  await setImmediate();
  assert.deepEqual([kept.map((r) => r.readByte()), errors], [[0, 1, 2, 3, 4, 5, 6, 7], []]);
});

test("changing bytes that were read or sent changes no packet", (t) => {
  const { client, sockets } = closedClient(t);
  const seen = [];
  client.handle(1, (r) => [r.toBytes().fill(9), r.readBytes().fill(9)]).observe(1, (r) => seen.push(r.readByte()));
  void client.connect();
  const body = Uint8Array.of(1);
  client.send(1, body);
  body.fill(9);
  sockets[0].open();
  sockets[0].receive(packet(1, [1]));
  assert.deepEqual([seen, sockets[0].sent], [[1], [hex(packet(1, [1]))]]);
});
