import assert from "node:assert/strict";
import { test } from "node:test";
import { virtualClock } from "../support/clock.ts";
import { closedClient, record } from "../support/fake-socket.ts";
import { packet, unhex } from "../support/packets.ts";
import { causes, singly, timedClient } from "../support/timed-client.ts";

const reconnect = true;

test("a first connect() still fails after 8 s, and is not tried again", async (t) => {
  const clock = virtualClock(t);
  const { client, sockets, closes } = closedClient(t, { reconnect });
  const connected = client.connect();
  clock.advance(7999);
  assert.equal(client.state, "connecting");
  clock.advance(60_000);
  await assert.rejects(connected, { code: "CONNECT_TIMEOUT" });
  assert.deepEqual([sockets.length, closes.length], [1, 1]);
});

test("a lost link opens again: sends wait, half a packet is forgotten, and nothing says close", async (t) => {
  const { client, socket, retries, retry, closes } = await timedClient(t, { reconnect });
  const seen = record(client, [1], (r) => r.cmd);
  client.on("open", () => seen.push("open"));
  socket.receive(unhex("0009 00"));
  socket.end(1006);
  assert.deepEqual([client.state, retries[0].attempt, causes(retries)], ["reconnecting", 1, ["CONNECTION_LOST"]]);
  assert.ok(client.send(1) && client.send(2));
  const [joined, next] = [client.connect(), retry()];
  next.open();
  next.receive(packet(1));
  await joined;
  assert.deepEqual([next.sent, seen, closes, client.stats.reconnects], [singly(1, 2), ["open", 1], [], 1]);
});

for (const [random, expected] of [
  [0, [250, 500, 1000, 2000, 4000, 5000]],
  [0.999_999, [500, 1000, 2000, 4000, 8000, 10_000]],
]) {
  test(`waits double from 250 ms to 10 s, with a jitter of ${random}`, async (t) => {
    t.mock.method(Math, "random", () => random);
    const { sockets, clock, retries } = await timedClient(t, { reconnect });
    for (let count = 1; count <= 70; count++) {
      sockets.at(-1).end(1006);
      clock.advance(retries.at(-1).delay - 1);
      assert.equal(sockets.length, count);
      clock.advance(1);
    }
    assert.deepEqual(
      retries.map(({ delay }) => delay),
      [...expected, ...Array(64).fill(expected[5])],
    );
  });
}

test("the count starts again only after a stable connection", async (t) => {
  const { sockets, clock, retries, retry } = await timedClient(t, { reconnect });
  for (const lifetime of [0, 100, 4999, 5000]) {
    clock.advance(lifetime);
    sockets.at(-1).end(1006);
    retry().open();
  }
  assert.deepEqual(
    retries.map(({ attempt }) => attempt),
    [1, 2, 3, 1],
  );
});

test("when attempts run out, close fires once and counts the unmarked packets", async (t) => {
  const { client, socket, clock, retry, closes } = await timedClient(t, { reconnect: { attempts: 2 } });
  socket.end(1006);
  for (const marks of [{}, { ttl: 1e6 }, { latest: 1 }, {}]) client.send(1, undefined, marks);
  const joined = client.connect();
  retry().end(1006);
  retry().end(1006);
  await assert.rejects(joined, { code: "CONNECT_FAILED" });
  assert.deepEqual([causes(closes), closes[0].unsent, clock.timers.size], [["CONNECT_FAILED"], 2, 0]);
});

const moments = {
  "while open": ({ client }) => client.close(),
  "between attempts": ({ client, socket }) => (socket.end(1006), client.close()),
  "during an attempt": ({ client, socket, retry }) => (socket.end(1006), retry(), client.close()),
  "in a listener": ({ client, socket }) => (client.on("reconnecting", () => client.close()), socket.end(1006)),
};
for (const [moment, close] of Object.entries(moments)) {
  test(`close() ${moment} is final`, async (t) => {
    const rig = await timedClient(t, { reconnect });
    close(rig);
    assert.deepEqual([rig.client.state, causes(rig.closes), rig.clock.timers.size], ["closed", [undefined], 0]);
    assert.ok(rig.sockets.every((socket) => !socket.attached));
  });
}

test("shouldReconnect sees the ending, and its no is final", async (t) => {
  const shouldReconnect = t.mock.fn(({ code }) => code !== 3003);
  const { socket, retry, closes } = await timedClient(t, { reconnect, shouldReconnect });
  socket.end(1000);
  const next = retry();
  next.open();
  next.end(3003, "banned");
  const asked = shouldReconnect.mock.calls.map(({ arguments: [info] }) => [info.attempt, info.code, info.reason]);
  assert.deepEqual(asked, [
    [1, 1000, ""],
    [2, 3003, "banned"],
  ]);
  assert.deepEqual([causes(closes), closes[0].reason], [["CLOSED_BY_SERVER"], "banned"]);
});

test("a shouldReconnect that throws or is async is reported, and one may close the client", async (t) => {
  const answers = [() => assert.fail("boom"), () => Promise.resolve(false), () => client.close()];
  const shouldReconnect = () => answers.shift()();
  const { client, socket, retry, errors, closes, clock } = await timedClient(t, { reconnect, shouldReconnect });
  socket.end(1006);
  retry().end(1006);
  retry().end(1006);
  assert.deepEqual([errors.length, closes.length, client.state, clock.timers.size], [2, 1, "closed", 0]);
});

test("a wrong format is final, and a heartbeat timeout is not", async (t) => {
  const { clock, retries, retry, closes } = await timedClient(t, { reconnect, heartbeat: { cmd: 9, timeout: 3000 } });
  clock.advance(3000);
  const next = retry();
  next.open();
  clock.advance(2000);
  next.receive(unhex("0001 0001"));
  assert.deepEqual([causes(retries), next.sent, causes(closes)], [["HEARTBEAT_TIMEOUT"], singly(9), ["BAD_LENGTH"]]);
});

test("a request that had left is rejected, and one that had not waits for the next socket", async (t) => {
  const { client, socket, retry } = await timedClient(t, { reconnect });
  const lost = client.request(1);
  socket.end(1006);
  const kept = client.request(1);
  await assert.rejects(lost, { code: "CONNECTION_LOST" });
  const next = retry();
  next.open();
  next.receive(packet(1, [7]));
  assert.deepEqual([(await kept).readByte(), next.sent], [7, singly(1)]);
});

test("what waited goes through the new socket's transform", async (t) => {
  const transform = (key = 0) => ({ outgoing: ({ cmd }) => ({ cmd: cmd + key++ }) });
  const { client, socket, retry } = await timedClient(t, { reconnect, transform });
  client.send(10);
  socket.end(1006);
  client.send(10);
  client.send(10);
  const next = retry();
  next.open();
  assert.deepEqual(next.sent, singly(10, 11));
});
