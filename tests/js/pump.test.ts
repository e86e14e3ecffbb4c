import assert from "node:assert/strict";
import { test } from "node:test";
import { settle } from "../support/clock.ts";
import { openClient, record } from "../support/fake-socket.ts";
import { packet } from "../support/packets.ts";
import { causes, timedClient } from "../support/timed-client.ts";

const dispatch = "manual";
const many = (count) => Array.from({ length: count }, () => packet(1));

test("packets wait for pump(), in order with the connection's events", async (t) => {
  const { client, socket, sockets, clock } = await timedClient(t, { dispatch, reconnect: { attempts: 1 } });
  const seen = record(client, [1, 2], (r) => r.cmd);
  for (const event of ["open", "reconnecting", "close"]) client.on(event, () => seen.push(event));
  socket.receive(packet(1));
  socket.end(1006);
  clock.advance(500);
  sockets[1].open();
  sockets[1].receive(packet(2));
  sockets[1].end(1006);
  await settle();
  assert.deepEqual(seen, []);
  assert.deepEqual([client.pump(), client.pump()], [2, 0]);
  assert.deepEqual(seen, ["open", 1, "reconnecting", "open", 2, "close"]);
});

test("maxPackets counts packets, however many functions get them", async (t) => {
  const { client, socket } = await openClient(t, { dispatch });
  const seen = record(client, [1]);
  client.observe(1, () => undefined);
  socket.receive(...many(1000));
  const counts = [0, 1, 300, Infinity].map((maxPackets) => client.pump({ maxPackets }));
  assert.deepEqual([counts, seen.length], [[0, 1, 300, 699], 1000]);
});

test("maxMillis stops after the packet that uses it up, and always allows one", async (t) => {
  const { client, socket, clock } = await timedClient(t, { dispatch });
  client.handle(1, () => clock.block(2));
  socket.receive(...many(10));
  const counts = [{ maxMillis: 5 }, { maxMillis: 0 }, { maxMillis: 99, maxPackets: 2 }].map((b) => client.pump(b));
  assert.deepEqual(counts, [3, 1, 2]);
});

test("a mistaken budget throws", async (t) => {
  const { client } = await openClient(t, { dispatch });
  for (const budget of [16.7, { maxPackets: -1 }, { maxMillis: NaN }, { max: 1 }]) {
    assert.throws(() => client.pump(budget), { code: "BAD_OPTION" });
  }
});

test("routing happens in pump(), and a hold stops it", async (t) => {
  const { client, socket, warnings } = await openClient(t, { dispatch });
  socket.receive(packet(1), packet(2));
  let release;
  client.handle(1, () => (release = client.hold()));
  assert.deepEqual([client.pump(), client.pump()], [1, 0]);
  const seen = record(client, [2], (r) => r.cmd);
  release();
  assert.deepEqual(seen, []);
  assert.deepEqual([client.pump(), seen, warnings], [1, [2], []]);
});

for (const end of ["close", "destroy"]) {
  test(`a handler may pump, which does nothing, and ${end}`, async (t) => {
    const { client, socket } = await openClient(t, { dispatch });
    const nested = [];
    client.handle(1, () => (nested.push(client.pump()), client[end]()));
    socket.receive(...many(3));
    assert.deepEqual([client.pump(), client.pump(), nested], [1, 0, [0]]);
  });
}

test("a reply settles in pump(), but its timeout stops on arrival", async (t) => {
  const { client, socket, clock } = await timedClient(t, { dispatch });
  const seen = record(client, [2], (r) => r.cmd);
  void client.request(1).then(() => seen.push("reply"));
  socket.receive(packet(1), packet(2));
  clock.advance(60_000);
  await settle();
  assert.deepEqual([seen, client.pump()], [[], 1]);
  await settle();
  assert.deepEqual([client.pump(), seen], [1, ["reply", 2]]);
});

test("one pump() settles a row of replies", async (t) => {
  const { client, socket } = await openClient(t, { dispatch });
  const replies = many(50).map(() => client.request(1));
  socket.receive(...many(50));
  assert.equal(client.pump(), 50);
  await Promise.all(replies);
});

test("past 16 MiB the connection ends for good with INBOX_FULL, after what had arrived", async (t) => {
  const { client, socket, closes } = await openClient(t, { dispatch, reconnect: true });
  client.handle(1, () => undefined);
  const large = packet(1, new Uint8Array(65_000));
  for (let i = 0; i < 257; i++) socket.receive(large);
  assert.equal(client.state, "open");
  socket.receive(large);
  assert.deepEqual([client.state, client.pump(), causes(closes)], ["closed", 258, ["INBOX_FULL"]]);
});
