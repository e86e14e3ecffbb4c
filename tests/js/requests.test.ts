import assert from "node:assert/strict";
import { getEventListeners } from "node:events";
import { test } from "node:test";
import { setImmediate as nextTask } from "node:timers/promises";
import { message, Receiver } from "tickwire";
import { closedClient, openClient, record } from "../support/fake-socket.ts";
import { packet, unhex } from "../support/packets.ts";
import { timedClient } from "../support/timed-client.ts";

/** `[cmd][seq][body]`, a byte each. */
const NUMBERED = {
  format: {
    header: [
      ["cmd", "u8"],
      ["seq", "u8"],
    ],
  },
};
const SEQ = { seq: "seq" };
const firstByte = (r) => r.readUnsignedByte();
const lastSeq = (socket) => unhex(socket.sent.at(-1))[1];

test("replies match by command, first in first out, and go to observers but not the handler", async (t) => {
  const { client, socket } = await openClient(t);
  const handled = record(client, [3], firstByte);
  const observed = [];
  client.observe(3, (r) => observed.push(firstByte(r)));
  const requests = [client.request(1, undefined, { reply: 3 }), client.request(3), client.request(2)];
  socket.receive(packet(2, [20]), packet(3, [30]), packet(3, [31]), packet(3, [32]), packet(2, [21]));
  assert.deepEqual((await Promise.all(requests)).map(firstByte), [30, 31, 20]);
  await new Promise((resolve) => client.handle(2, resolve));
  assert.deepEqual([handled, observed], [[32], [30, 31, 32]]);
});

test("one of several replies says which it is, typed or not", async (t) => {
  const { client, socket } = await openClient(t);
  const [Ok, Denied] = [message("Ok", 3, { id: "u8" }), message("Denied", 4, { why: "u8" })];
  const plain = client.request(1, undefined, { reply: [3, 4] });
  const typed = client.request(1, undefined, { reply: [Ok, Denied] });
  const short = client.request(1, undefined, { reply: Ok });
  socket.receive(packet(4), packet(4, [9]), packet(3));
  assert.equal((await plain).cmd, 4);
  assert.deepEqual(await typed, { cmd: 4, value: { why: 9 } });
  await assert.rejects(short, { code: "READ_PAST_END", message: /Ok\.id/ });
});

test("numbers match in any order, and wrap around one that still waits", async (t) => {
  const { client, socket } = await openClient(t, NUMBERED);
  const slow = client.request(1, undefined, SEQ);
  const slowSeq = lastSeq(socket);
  for (let i = 0; i < 600; i++) {
    const reply = client.request(1, undefined, SEQ);
    assert.ok(![0, slowSeq].includes(lastSeq(socket)));
    socket.receive(Uint8Array.of(2, lastSeq(socket), i % 200));
    assert.equal(firstByte(await reply), i % 200);
  }
  socket.receive(Uint8Array.of(2, slowSeq, 250));
  assert.equal(firstByte(await slow), 250);
});

test("the default timeout is 10 s", async (t) => {
  const { client } = await openClient(t);
  let now = performance.now();
  t.mock.method(performance, "now", () => now);
  t.mock.timers.enable({ apis: ["setTimeout"] });
  const outcomes = [];
  client.request(1).catch((error) => outcomes.push([error.code, error.cmd]));
  for (const [step, expected] of [
    [9990, []],
    [20, [["REQUEST_TIMEOUT", 1]]],
  ]) {
    now += step;
    t.mock.timers.tick(step);
    await nextTask();
    assert.deepEqual(outcomes, expected);
  }
});

test("a late numbered reply answers no other request, even after wrap-around", async (t) => {
  const { client, socket, warnings } = await openClient(t, { ...NUMBERED, requestTimeout: 60_000 });
  await assert.rejects(client.request(1, undefined, { ...SEQ, timeout: 1 }), { code: "REQUEST_TIMEOUT" });
  const late = lastSeq(socket);
  for (let i = 0; i < 255; i++) {
    const reply = client.request(1, undefined, SEQ);
    if (i === 254) socket.receive(Uint8Array.of(1, late, 0));
    socket.receive(Uint8Array.of(1, lastSeq(socket), 1));
    assert.equal(firstByte(await reply), 1);
  }
  assert.deepEqual(warnings, []);
});

test("without a number, one that timed out or was aborted still takes its reply", async (t) => {
  const { client, socket } = await openClient(t);
  await assert.rejects(client.request(1, undefined, { timeout: 1 }), { code: "REQUEST_TIMEOUT" });
  await assert.rejects(client.request(1), { code: "REPLY_OVERDUE" });
  socket.receive(packet(1, [0]));
  await assert.rejects(client.request(1, undefined, { signal: AbortSignal.abort() }), { code: "ABORTED" });
  const controller = new AbortController();
  const aborted = client.request(1, undefined, { signal: controller.signal });
  controller.abort();
  await assert.rejects(aborted, { code: "ABORTED" });
  const { signal } = new AbortController();
  const next = client.request(1, undefined, { signal });
  socket.receive(packet(1, [1]), packet(1, [2]));
  assert.deepEqual([firstByte(await next), socket.sent.length, getEventListeners(signal, "abort")], [2, 3, []]);
});

test("a request that times out while connecting is never sent", async (t) => {
  const { client, sockets } = closedClient(t);
  client.connect();
  await assert.rejects(client.request(1, undefined, { timeout: 1 }), { code: "REQUEST_TIMEOUT" });
  client.send(2);
  sockets[0].open();
  assert.deepEqual(sockets[0].sent, ["00040002"]);
});

test("every ending rejects what is pending, and so does a closed client", async (t) => {
  for (const [end, code, afterwards] of [
    [({ socket }) => socket.end(1006), "CONNECTION_LOST", "NOT_CONNECTED"],
    [({ socket }) => socket.end(1000), "CONNECTION_LOST", "NOT_CONNECTED"],
    [({ client }) => client.close(), "ABORTED", "NOT_CONNECTED"],
    [({ client }) => client.destroy(), "DESTROYED", "DESTROYED"],
  ]) {
    const rig = await openClient(t);
    const pending = rig.client.request(1);
    end(rig);
    await assert.rejects(pending, { code });
    await assert.rejects(rig.client.request(1), { code: afterwards });
  }
});

test("a reply that came in time survives a hold, its timeout and a lost link", async (t) => {
  const { client, socket } = await openClient(t);
  const release = client.hold();
  const answered = client.request(1, undefined, { timeout: 1 });
  socket.receive(packet(1, [7]));
  await assert.rejects(client.request(2, undefined, { timeout: 5 }), { code: "REQUEST_TIMEOUT" });
  socket.end(1006);
  release();
  assert.equal(firstByte(await answered), 7);
});

test("connecting again drops held packets with a warning", async (t) => {
  const { client, socket, sockets, warnings, closes } = await openClient(t);
  const seen = record(client, [1]);
  const release = client.hold();
  socket.receive(packet(1));
  socket.end(1006);
  client.connect();
  sockets[1].open();
  release();
  assert.deepEqual([seen, warnings, closes.length, client.state], [[], ["ABORTED"], 1, "open"]);
});

test("pending requests are limited by maxRequests and by the field's numbers", async (t) => {
  for (const [options, how, limit] of [
    [{}, {}, 1024],
    [{ maxRequests: 2 }, {}, 2],
    [NUMBERED, SEQ, 255],
  ]) {
    const { client, socket } = await openClient(t, options);
    for (let i = 0; i < limit; i++) client.request(1, undefined, how).catch(() => undefined);
    await assert.rejects(client.request(1, undefined, how), { code: "TOO_MANY_REQUESTS" });
    assert.equal(socket.sent.length, limit);
  }
});

test("the awaiting code runs before the next packet, however deep its calls", async (t) => {
  const { client, socket, warnings } = await openClient(t);
  const seen = [];
  const { promise: done, resolve } = Promise.withResolvers();
  const world = new Receiver("world").handle(2, (r) => seen.push(firstByte(r))).handle(3, resolve);
  const nested = async (depth) => await (depth ? nested(depth - 1) : client.request(1));
  const reply = nested(50);
  socket.receive(packet(1), packet(2, [1]));
  socket.receive(packet(2, [2]), packet(3));
  await reply;
  client.addReceiver(world);
  await done;
  assert.deepEqual([seen, warnings], [[1, 2], []]);
});

test("a packet that arrived before a request does not answer it", async (t) => {
  const { client, socket } = await openClient(t);
  const seen = record(client, [2], firstByte);
  let reply;
  client.handle(1, () => void (reply = client.request(2)));
  socket.receive(packet(1), packet(2, [1]));
  socket.receive(packet(2, [2]));
  assert.deepEqual([firstByte(await reply), seen], [2, [1]]);
});

test("removing a receiver cancels its requests, and no others", async (t) => {
  const { client, socket } = await openClient(t);
  const shop = new Receiver("shop");
  await assert.rejects(shop.request(1), { code: "NOT_REGISTERED" });
  client.addReceiver(shop);
  const [cancelled, other] = [shop.request(1), client.request(1)];
  client.removeReceiver(shop);
  await assert.rejects(cancelled, { code: "ABORTED" });
  socket.receive(packet(1, [1]), packet(1, [2]));
  assert.equal(firstByte(await other), 2);
});

test("a mistaken request rejects, and sends nothing", async (t) => {
  const { client, socket } = await openClient(t);
  for (const options of [SEQ, { replies: 1 }, { reply: [] }, { timeout: -1 }, { signal: new AbortController() }]) {
    await assert.rejects(client.request(1, undefined, options), { code: "BAD_OPTION" });
  }
  await assert.rejects(client.request(1, undefined, { reply: 70_000 }), { code: "OUT_OF_RANGE" });
  assert.deepEqual(socket.sent, []);
});

test("a very long or endless timeout does not fire at once", async (t) => {
  const { client, socket } = await openClient(t);
  const replies = [2 ** 40, Infinity].map((timeout) => client.request(1, undefined, { timeout }));
  await assert.rejects(client.request(2, undefined, { timeout: 5 }), { code: "REQUEST_TIMEOUT" });
  await assert.rejects(client.request(3, undefined, { timeout: 5 }), { code: "REQUEST_TIMEOUT" });
  socket.receive(packet(1, [1]), packet(1, [2]));
  assert.deepEqual((await Promise.all(replies)).map(firstByte), [1, 2]);
});

test("an observer of a reply may close or destroy the client", async (t) => {
  for (const [end, code] of [
    ["close", "ABORTED"],
    ["destroy", "DESTROYED"],
  ]) {
    const { client, socket } = await openClient(t);
    client.observe(1, () => client[end]());
    const reply = client.request(1);
    socket.receive(packet(1));
    await assert.rejects(reply, { code });
  }
});

test("a late numbered reply does not answer a request that has no number", async (t) => {
  const { client, socket } = await openClient(t, NUMBERED);
  const shop = new Receiver("shop");
  client.addReceiver(shop);
  const cancelled = shop.request(1, undefined, SEQ);
  const late = lastSeq(socket);
  client.removeReceiver(shop);
  await assert.rejects(cancelled, { code: "ABORTED" });
  const unnumbered = client.request(1);
  socket.receive(Uint8Array.of(1, late, 1));
  socket.receive(Uint8Array.of(1, 0, 2));
  assert.equal(firstByte(await unnumbered), 2);
});

const outcomeOf = (reply) => reply.then(firstByte, (error) => error.code);

test("once a reply is overdue, no request of its command gets another's, until all that were owed have come", async (t) => {
  const { client, socket, clock, warnings } = await timedClient(t);
  const handled = record(client, [1]);
  const first = outcomeOf(client.request(1));
  clock.advance(9000);
  const others = [client.request(1), client.request(5, undefined, { reply: [1, 6] }), client.request(2)].map(outcomeOf);
  clock.advance(1000);
  socket.receive(packet(2, [20]));
  assert.deepEqual(await Promise.all([first, ...others]), ["REQUEST_TIMEOUT", "REPLY_OVERDUE", "REPLY_OVERDUE", 20]);
  for (const late of [1, 2, 3]) {
    await assert.rejects(client.request(1), { code: "REPLY_OVERDUE", message: /wait.*connect again.*seq/ });
    socket.receive(packet(1, [late]));
  }
  const next = client.request(1);
  socket.receive(packet(1, [4]));
  assert.deepEqual([await outcomeOf(next), socket.sent.length, handled, warnings], [4, 5, [], []]);
});

test("a reply that never comes blocks its command until the next socket, also if its request was aborted", async (t) => {
  for (const isAborted of [false, true]) {
    await t.test(`aborted: ${isAborted}`, async (t) => {
      const { client, socket, clock, retry } = await timedClient(t, { reconnect: true });
      const controller = new AbortController();
      const first = outcomeOf(client.request(1, undefined, { signal: controller.signal }));
      if (isAborted) controller.abort();
      clock.advance(3_600_000);
      const second = outcomeOf(client.request(1));
      socket.end(1006);
      const [next, third] = [retry(), outcomeOf(client.request(1))];
      next.open();
      next.receive(packet(1, [3]));
      const expected = [isAborted ? "ABORTED" : "REQUEST_TIMEOUT", "REPLY_OVERDUE", 3];
      assert.deepEqual(await Promise.all([first, second, third]), expected);
    });
  }
});

test("a later request with a shorter timeout takes no reply from an earlier one", async (t) => {
  const { client, socket, clock } = await timedClient(t);
  const outcomes = [client.request(1), client.request(1, undefined, { timeout: 5 })].map(outcomeOf);
  clock.advance(5);
  socket.receive(packet(1, [1]), packet(1, [2]));
  outcomes.push(outcomeOf(client.request(1)));
  socket.receive(packet(1, [3]));
  assert.deepEqual(await Promise.all(outcomes), ["REPLY_OVERDUE", "REQUEST_TIMEOUT", 3]);
});

test("an overdue reply holds up no numbered request", async (t) => {
  const { client, socket } = await openClient(t, NUMBERED);
  await assert.rejects(client.request(1, undefined, { timeout: 1 }), { code: "REQUEST_TIMEOUT" });
  const numbered = client.request(1, undefined, SEQ);
  socket.receive(Uint8Array.of(1, lastSeq(socket), 7));
  assert.equal(firstByte(await numbered), 7);
});

for (const hook of ["shouldReconnect", "transform", "a handler", "a close listener", "the game"]) {
  test(`abort() after destroy() in ${hook} throws nothing`, async (t) => {
    const scene = new AbortController();
    // An abort listener's exception is uncaught, which fails this test.
    const leave = (name) => void (name === hook && (client.destroy(), scene.abort()));
    const { client, socket } = await openClient(t, {
      reconnect: true,
      shouldReconnect: () => (leave("shouldReconnect"), false),
      transform: () => ({ incoming: () => leave("transform") }),
    });
    client.handle(2, () => leave("a handler")).on("close", () => leave("a close listener"));
    const pending = outcomeOf(client.request(1, undefined, { signal: scene.signal }));
    leave("the game");
    socket.receive(packet(2));
    socket.end(1006);
    await nextTask();
    assert.ok(scene.signal.aborted);
    assert.match(await pending, /^(DESTROYED|CONNECTION_LOST)$/);
  });
}
