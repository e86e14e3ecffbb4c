import assert from "node:assert/strict";
import { test } from "node:test";
import { closedClient, openClient } from "../support/fake-socket.ts";
import { batch, singly } from "../support/timed-client.ts";

const goodbye = { cmd: 99 };

for (const end of ["close", "destroy"]) {
  test(`${end}() sends all that is queued, then the goodbye, even to a full socket`, async (t) => {
    const { client, socket } = await openClient(t, { goodbye, maxOutbox: 72 });
    socket.bufferedAmount = 1 << 20;
    client.send(1);
    client.send(2);
    client[end]();
    client[end]();
    assert.deepEqual([socket.sent, socket.closes.length], [singly(1, 2, 99), 1]);
  });
}

test("it needs no flush, and can be caused by a handler that connects again", async (t) => {
  const { client, socket, sockets } = await openClient(t, { goodbye, flush: "manual" });
  client.handle(5, () => {
    client.send(1);
    client.close();
    void client.connect();
  });
  socket.receive(Buffer.from(batch(5), "hex"));
  sockets[1].open();
  client.flush();
  assert.deepEqual([socket.sent, sockets[1].sent], [[batch(1, 99)], []]);
});

test("it passes through the transform", async (t) => {
  const transform = () => ({ outgoing: ({ cmd }) => ({ cmd: cmd + 1 }) });
  const { client, socket } = await openClient(t, { goodbye, transform });
  client.destroy();
  assert.deepEqual(socket.sent, singly(100));
});

test("there is none before the login has finished", (t) => {
  const { client, sockets } = closedClient(t, { goodbye, onConnect: () => new Promise(() => undefined) });
  void client.connect();
  sockets[0].open();
  client.send(1);
  client.close();
  assert.deepEqual([sockets[0].sent, sockets[0].closes.length], [[], 1]);
});

test("a goodbye that cannot leave is not counted among the game's unsent packets", async (t) => {
  const { client, socket, closes } = await openClient(t, { goodbye });
  socket.readyState = 2;
  client.send(1);
  client.close();
  assert.equal(closes[0].unsent, 1);
});

test("one that does not fit throws from the constructor", (t) => {
  assert.throws(() => closedClient(t, { goodbye: { cmd: 70_000 } }), { code: "OUT_OF_RANGE" });
  assert.throws(() => closedClient(t, { goodbye: {} }), { name: "TickwireError" });
});
