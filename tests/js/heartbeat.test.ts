import assert from "node:assert/strict";
import { test } from "node:test";
import { message } from "tickwire";
import { closedClient, record } from "../support/fake-socket.ts";
import { hex, packet } from "../support/packets.ts";
import { causes, singly, timedClient } from "../support/timed-client.ts";

const heartbeat = { cmd: 9, interval: 2000, timeout: 5000 };

test("without a heartbeat, an idle client sends nothing and keeps no timer", async (t) => {
  const { socket, clock } = await timedClient(t);
  clock.advance(3_600_000);
  assert.deepEqual([socket.sent, clock.timers.size], [[], 0]);
});

test("it beats every 2 s with a fresh body, and a server that never answers may stay silent", async (t) => {
  let count = 0;
  const { client, socket, clock } = await timedClient(t, { heartbeat: { cmd: 9, body: (w) => w.writeByte(count) } });
  clock.advance(1999);
  assert.deepEqual(socket.sent, []);
  clock.advance(1);
  count++;
  clock.advance(2000);
  assert.deepEqual(socket.sent, [hex(packet(9, [0])), hex(packet(9, [1]))]);
  clock.advance(596_000);
  assert.deepEqual([client.state, socket.sent.length], ["open", 300]);
});

test("once the server has answered, three silent intervals end the link, unless the timeout is Infinity", async (t) => {
  for (const [options, silence] of [
    [{}, 6000],
    [{ interval: 500, reply: 10 }, 1500],
    [{ timeout: Infinity }, Infinity],
  ]) {
    await t.test(`${silence} ms`, async (t) => {
      const { client, socket, clock, closes } = await timedClient(t, { heartbeat: { cmd: 9, ...options } });
      clock.advance(2040);
      socket.receive(packet(options.reply ?? 9));
      clock.advance(Math.min(silence, 600_000) - 1);
      assert.equal(client.state, "open");
      clock.advance(1);
      assert.deepEqual(causes(closes), silence < Infinity ? ["HEARTBEAT_TIMEOUT"] : []);
    });
  }
});

test("other packets are no answer, so they start no default timeout", async (t) => {
  const { client, socket, clock } = await timedClient(t, { heartbeat: { cmd: 9 } });
  clock.advance(2040);
  socket.receive(packet(1));
  clock.advance(600_000);
  assert.equal(client.state, "open");
});

test("the default timeout holds on the next socket, and follows a new interval", async (t) => {
  const { client, socket, clock, retry, retries } = await timedClient(t, { heartbeat: { cmd: 9 }, reconnect: true });
  clock.advance(2040);
  socket.receive(packet(9));
  socket.end(1006);
  retry().open();
  client.setHeartbeat({ interval: 100 });
  clock.advance(300);
  assert.deepEqual(causes(retries), ["CONNECTION_LOST", "HEARTBEAT_TIMEOUT"]);
});

test("a heartbeat may be a typed message, JSON or text", async (t) => {
  const cases = [
    ["short", { cmd: message("Ping", 9, { n: "u8" }), body: { n: 7 } }, "0005000907"],
    [{ type: "json", frames: "text" }, { cmd: "ping", body: { a: 1 } }, '{"pid":"ping","a":1}'],
    [{ type: "text", frames: "text" }, { cmd: "PING" }, "PING"],
  ];
  for (const [format, heartbeat, wire] of cases) {
    await t.test(wire, async (t) => {
      const { socket, clock } = await timedClient(t, { format, heartbeat });
      clock.advance(2000);
      assert.deepEqual(socket.sent, [wire]);
    });
  }
});

test("setHeartbeat starts, changes, replaces and stops it while connected", async (t) => {
  const { client, socket, clock, warnings } = await timedClient(t);
  for (const change of [{ cmd: 9 }, { interval: 1000 }, { cmd: 8 }, null]) {
    client.setHeartbeat(change);
    clock.advance(2000);
  }
  socket.receive(packet(8));
  assert.deepEqual([socket.sent, warnings], [singly(9, 9, 9, 8), []]);
});

test("a mistaken heartbeat throws at once, and leaves the old one", async (t) => {
  const { client, socket, clock } = await timedClient(t, { heartbeat });
  const mistakes = [{ cmd: 1, interval: 0 }, { cmd: 1, timeout: -1 }, { cmd: 1, intervall: 1 }, 5];
  for (const mistake of mistakes) assert.throws(() => client.setHeartbeat(mistake), { code: "BAD_OPTION" });
  assert.throws(() => client.setHeartbeat({ cmd: 70_000 }), { code: "OUT_OF_RANGE" });
  assert.throws(() => closedClient(t, { heartbeat: {} }), { code: "BAD_OPTION" });
  clock.advance(2000);
  assert.deepEqual(socket.sent, singly(9));
});

test("a timeout that would pass before the first heartbeat is refused", (t) => {
  for (const timeout of [1500, 2000]) {
    assert.throws(() => closedClient(t, { heartbeat: { cmd: 9, timeout } }), { code: "BAD_OPTION" });
  }
});

test("answers raise no warning, and still reach a handler", async (t) => {
  const { client, socket, warnings } = await timedClient(t, { heartbeat: { cmd: 9, reply: 10 } });
  socket.receive(packet(10), packet(11));
  const seen = record(client, [10], (r) => r.cmd);
  socket.receive(packet(10));
  assert.deepEqual([warnings, seen], [["UNKNOWN_COMMAND"], [10]]);
});

test("silence past the timeout ends it without the socket's close event", async (t) => {
  const { client, socket, clock, closes } = await timedClient(t, { heartbeat });
  clock.advance(4999);
  assert.equal(client.state, "open");
  clock.advance(1);
  assert.deepEqual([causes(closes), socket.closes.length, socket.attached], [["HEARTBEAT_TIMEOUT"], 1, false]);
  assert.equal(clock.timers.size, 0);
});

test("anything received counts as life, even a byte of a packet", async (t) => {
  const { client, socket, clock } = await timedClient(t, { heartbeat });
  for (const byte of packet(1, new Uint8Array(20))) {
    clock.advance(4000);
    socket.receive(Uint8Array.of(byte));
  }
  assert.equal(client.state, "open");
});

test("a late timer probes, and the probe gets a whole timeout", async (t) => {
  const { client, socket, clock, closes } = await timedClient(t, { heartbeat });
  clock.block(60_000);
  clock.advance(0);
  assert.deepEqual(socket.sent, singly(9));
  clock.advance(4999);
  assert.equal(client.state, "open");
  clock.advance(1);
  assert.deepEqual(causes(closes), ["HEARTBEAT_TIMEOUT"]);
});

test("with timers once a minute, a live link stays and a dead one is still found", async (t) => {
  const { client, socket, clock, closes } = await timedClient(t, { heartbeat });
  for (let minute = 0; minute < 13; minute++) {
    assert.equal(client.state, "open");
    clock.block(60_000);
    clock.advance(0);
    if (minute < 10) socket.receive(packet(9));
  }
  assert.deepEqual(causes(closes), ["HEARTBEAT_TIMEOUT"]);
});

test("an answer that waits behind a long frame counts, though the frame ends just past the timeout", async (t) => {
  const { client, socket, clock } = await timedClient(t, { heartbeat: { ...heartbeat, timeout: 3000 } });
  clock.advance(2000);
  clock.block(1200);
  clock.advance(0);
  socket.receive(packet(9));
  assert.equal(client.state, "open");
});

test("messages drive due heartbeats while no timer fires", async (t) => {
  const { socket, clock } = await timedClient(t, { heartbeat });
  for (let i = 0; i < 12; i++) {
    clock.block(500);
    socket.receive(packet(9));
  }
  assert.deepEqual(socket.sent, singly(9, 9, 9));
});

test("it goes on when nobody pumps or flushes, and flushes nothing else", async (t) => {
  const { client, socket, clock } = await timedClient(t, { heartbeat, dispatch: "manual", flush: "manual" });
  client.send(1);
  for (let i = 0; i < 4; i++) {
    clock.advance(2000);
    socket.receive(packet(9));
  }
  assert.deepEqual([client.state, socket.sent], ["open", singly(9, 9, 9, 9)]);
});

test("a body that throws is reported, and one that closes the client sends nothing", async (t) => {
  let act = () => undefined;
  const { client, socket, clock, errors, closes } = await timedClient(t, { heartbeat: { cmd: 9, body: () => act() } });
  act = () => assert.fail("boom");
  clock.advance(2000);
  act = () => client.close();
  clock.advance(4000);
  assert.deepEqual([errors.map(({ code }) => code), socket.sent, closes.length], [["HANDLER_FAILED"], [], 1]);
});

test("the round trip is timed on arrival, and unknown before and after", async (t) => {
  const { client, socket, clock } = await timedClient(t, { heartbeat, dispatch: "manual" });
  clock.advance(2040);
  assert.equal(client.stats.roundTrip, undefined);
  socket.receive(packet(9));
  clock.advance(500);
  assert.equal(client.stats.roundTrip, 40);
  client.close();
  assert.equal(client.stats.roundTrip, undefined);
});

const gaps = {
  "a heartbeat that the server skipped": (_socket, clock) => clock.advance(2000),
  "a full socket": (socket, clock) => {
    socket.bufferedAmount = 1 << 20;
    clock.advance(5990);
    socket.bufferedAmount = 0;
    clock.advance(10);
    socket.receive(...socket.sent.map(() => packet(9)));
  },
};
for (const [gap, cause] of Object.entries(gaps)) {
  test(`the round trip recovers after ${gap}`, async (t) => {
    const { client, socket, clock } = await timedClient(t, { heartbeat: { cmd: 9 } });
    cause(socket, clock);
    clock.advance(40);
    for (let i = 0; i < 10; i++) {
      clock.advance(2000);
      socket.receive(packet(9));
    }
    assert.equal(client.stats.roundTrip, 40);
  });
}
