import assert from "node:assert/strict";
import { test } from "node:test";
import { batch, singly, timedClient } from "../support/timed-client.ts";

/** A client whose socket is full until `drain`, which returns what then left. */
async function blockedClient(t, options = {}) {
  const rig = await timedClient(t, options);
  rig.socket.bufferedAmount = 65_536;
  function drain() {
    rig.socket.bufferedAmount = 65_535;
    rig.clock.advance(5);
    return rig.socket.sent;
  }
  return { ...rig, drain };
}

test("packets wait while the socket is full, then leave in order with no call from the game", async (t) => {
  const { client, socket, clock, drain } = await blockedClient(t);
  for (const cmd of [1, 2, 3]) assert.ok(client.send(cmd));
  clock.advance(1000);
  assert.deepEqual([socket.sent, client.stats.outbox], [[], { packets: 3, bytes: 108 }]);
  assert.deepEqual([drain(), clock.timers.size], [singly(1, 2, 3), 0]);
});

test("past 2 MiB send is false with QUEUE_FULL, and close counts what waited", async (t) => {
  const { client, socket, warnings, closes } = await blockedClient(t);
  const accepted = Array.from({ length: 33 }, () => client.send(1, new Uint8Array(65_500)));
  assert.deepEqual([accepted.indexOf(false), warnings], [32, ["QUEUE_FULL"]]);
  await assert.rejects(client.request(1), { code: "QUEUE_FULL" });
  socket.end(1006);
  assert.deepEqual([closes[0].unsent, client.stats.drops], [32, 33]);
});

test("the largest packet fits the smallest outbox", async (t) => {
  const { client } = await blockedClient(t, { maxOutbox: 1 });
  assert.deepEqual([client.send(1, new Uint8Array(65_531)), client.send(1)], [true, false]);
});

test("latest takes the place of the waiting packet of its key", async (t) => {
  const { client, drain } = await blockedClient(t);
  ["a", undefined, 0, "0", "a", 0, "", ""].forEach((latest, cmd) => client.send(cmd, undefined, { latest }));
  assert.deepEqual([drain(), client.stats.drops], [singly(4, 1, 5, 3, 7), 3]);
});

test("latest does not starve behind a backlog that never clears", async (t) => {
  const { client, socket, clock } = await blockedClient(t);
  const send = socket.send.bind(socket);
  socket.send = (data) => ((socket.bufferedAmount = 65_536), send(data));
  for (let i = 0; i < 5; i++) client.send(1);
  for (let frame = 0; frame < 600; frame++) {
    client.send(1);
    client.send(2, undefined, { latest: "move" });
    socket.bufferedAmount = 0;
    clock.advance(16);
  }
  const moves = socket.sent.filter((sent) => sent === batch(2));
  assert.ok(client.stats.outbox.packets >= 5 && moves.length >= 20, `${moves.length} moves left`);
});

test("ttl drops what waited too long, and makes room in a full outbox", async (t) => {
  const { client, clock, drain } = await blockedClient(t, { maxOutbox: 108 });
  [100, 1000, 300].forEach((ttl, cmd) => client.send(cmd, undefined, { ttl }));
  clock.advance(200);
  assert.ok(client.send(3));
  clock.advance(200);
  assert.deepEqual([drain(), client.stats.drops], [singly(1, 3), 2]);
});

test("stale input does not follow an outage", async (t) => {
  const { client, socket, retry } = await timedClient(t, { reconnect: true });
  client.send(1, undefined, { ttl: 0 });
  socket.end(1006);
  client.send(2, undefined, { ttl: 100 });
  client.send(3);
  const next = retry();
  next.open();
  assert.deepEqual([socket.sent, next.sent], [singly(1), singly(3)]);
});

test("requests take no mark, and a mistaken mark throws", async (t) => {
  const { client, drain } = await blockedClient(t);
  for (const marks of [{ latest: 1 }, { ttl: 1 }]) {
    await assert.rejects(client.request(1, undefined, marks), { code: "BAD_OPTION" });
  }
  for (const marks of [{ latest: true }, { ttl: -1 }, { ttl: NaN }]) {
    assert.throws(() => client.send(1, undefined, marks), { code: "BAD_OPTION" });
  }
  assert.deepEqual(drain(), []);
});

test("one heartbeat waits for a full socket, ahead of a full outbox", async (t) => {
  const { client, clock, drain } = await blockedClient(t, { heartbeat: { cmd: 9 }, maxOutbox: 1 });
  client.send(1);
  clock.advance(7000);
  assert.deepEqual(drain(), singly(9, 1));
});

test("stats count each way, and can be read after destroy()", async (t) => {
  const { client, socket } = await timedClient(t, { dispatch: "manual", flush: "manual" });
  client.send(1, new Uint8Array(3));
  client.send(2);
  client.flush();
  client.send(3);
  for (const part of singly(1, 2, 3)) socket.receive(Buffer.from(part, "hex"));
  socket.receive(Uint8Array.of(0));
  const expected = {
    sent: { bytes: 11, packets: 2, messages: 1 },
    received: { bytes: 13, packets: 3, messages: 4 },
    inbox: { packets: 3, bytes: 108 },
    outbox: { packets: 1, bytes: 36 },
    reconnects: 0,
    drops: 0,
    roundTrip: undefined,
  };
  assert.deepEqual(client.stats, expected);
  client.destroy();
  assert.deepEqual(client.stats.received, expected.received);
});
