// Sends that only join a batch wait on the JavaScript side of the wasm. A game must not be able to tell.
import assert from "node:assert/strict";
import { test } from "node:test";
import { settle, virtualClock } from "../support/clock.ts";
import { openClient } from "../support/fake-socket.ts";
import { hex, packet } from "../support/packets.ts";
import { seeded } from "../support/seeded.ts";
import { batch, timedClient } from "../support/timed-client.ts";

/** Plays a seed's game, and returns all that the game and the server saw. `extra` is added to each send's options. */
async function play(t, clock, seed, extra) {
  const { random, pick } = seeded(seed);
  const log = [];
  let [count, depth] = [0, 0];
  const { client, sockets } = await openClient(t, {
    flush: pick("manual", "microtask"),
    dispatch: pick("immediate", "manual"),
    maxOutbox: pick(300, 20_000, 2 << 20),
    maxBatch: pick(40, 16_384),
    reconnect: pick(false, { minDelay: 10, maxDelay: 10 }),
    heartbeat: pick(undefined, { cmd: 9, interval: 70, timeout: 400 }),
    goodbye: pick(undefined, { cmd: 8, body: () => void (count && send()) }),
  });
  function send() {
    const body = new Uint8Array(pick(0, 1, 5, 60, random(8) ? 200 : pick(3000, 9000, 65_532))).fill(count++);
    const marks = pick({}, {}, { latest: pick(0, "0", -1, 2 ** 40, "") }, { ttl: pick(0, 20, Infinity) });
    try {
      log.push(client.send(pick(1, 2, pick(65_535, 65_536, -1)), body, { ...marks, ...extra }));
    } catch (error) {
      log.push(error.code);
    }
    body.fill(255);
  }
  const socket = () => sockets.at(-1);
  const actions = [
    ...Array(8).fill(send),
    () => Array.from({ length: random(200) }, send),
    () => log.push(client.stats),
    () => client.flush(),
    () => client.pump(),
    () => void client.request(3, undefined, { timeout: 50 }).then(act, (error) => log.push(error.code)),
    () => socket().receive(packet(4), packet(pick(3, 4, 9))),
    () => (socket().bufferedAmount = pick(0, 0, 1 << 20)),
    () => socket().readyState === 0 && socket().open(),
    () => client.state === "closed" && void client.connect(),
    () => random(4) === 0 && pick(client.close.bind(client), socket().end.bind(socket(), 1006))(),
  ];
  function act() {
    if (depth++ < 2) for (let i = random(5); i > 0; i--) pick(...actions)();
    depth--;
  }
  client.handle(4, act);
  client.on("warning", ({ code }) => log.push(code));
  for (const event of ["open", "reconnecting", "close"])
    client.on(event, (info) => (log.push(event, info?.unsent), act()));
  for (let step = 0; step < 60; step++) {
    act();
    await pick(
      () => clock.advance(random(60)),
      () => clock.block(random(30)),
      settle,
    )();
    log.push(socket().sent.length);
  }
  depth = Infinity;
  client.close();
  client.destroy();
  await settle();
  return [...log, client.stats, ...sockets.flatMap(({ sent }) => sent)];
}

test("seeded games go the same when a header makes each send cross at once", async (t) => {
  const clock = virtualClock(t);
  for (let seed = 1; seed <= 40; seed++) {
    assert.deepEqual(await play(t, clock, seed, {}), await play(t, clock, seed, { header: {} }), `seed ${seed}`);
  }
});

test("a body may be reused as soon as send has returned", async (t) => {
  const { client, socket } = await openClient(t, { flush: "manual" });
  const [bytes, writer, expected] = [new Uint8Array(1), client.writer(), []];
  for (let i = 0; i < 250; i++) {
    client.send(1, bytes.fill(i));
    client.send(2, writer.clear().writeByte(i));
    expected.push(packet(1, [i]), packet(2, [i]));
  }
  client.flush();
  assert.deepEqual(socket.sent, [hex(Buffer.concat(expected))]);
});

test("a ttl counts from its own send", async (t) => {
  const { client, socket, clock } = await timedClient(t, { flush: "manual" });
  client.send(1);
  client.send(2, undefined, { ttl: 100 });
  clock.block(60);
  client.send(3, undefined, { ttl: 100 });
  clock.block(60);
  client.flush();
  assert.deepEqual([socket.sent, client.stats.drops], [[batch(1, 3)], 1]);
});

test("a packet past its ttl makes room in a full outbox that waits for a flush", async (t) => {
  const { client, socket, clock } = await timedClient(t, { flush: "manual", maxOutbox: 108 });
  for (const cmd of [1, 2, 3]) client.send(cmd, undefined, { ttl: 100 });
  clock.advance(200);
  assert.ok(client.send(4));
  client.flush();
  assert.deepEqual(socket.sent, [batch(4)]);
});

test("a mistake throws from its own send, whatever the header, and harms no packet around it", async (t) => {
  const header = (length, cmd) => [
    ["length", length],
    ["cmd", cmd],
  ];
  for (const [format, cmd, size] of [
    [{ header: header("u8", "i8"), lengthCounts: "packet" }, 127, 253],
    [{ header: header("i8", "u8"), lengthCounts: "rest" }, 255, 126],
    [{ header: header("u8", "varint"), lengthCounts: "packet" }, 2 ** 32 - 1, 249],
    [{ header: header("varint", "u8"), lengthCounts: "packet", maxPacket: 200 }, 255, 197],
    [{ header: header("u8", "u8"), lengthCounts: "body", lengthAdjust: -2 }, 255, 253],
    [{ header: [["cmd", "u8"]], maxPacket: 100 }, 255, 99],
    [{ header: header("u16", "u16"), sendHeader: header("u8", "u8"), lengthCounts: "body" }, 255, 255],
  ]) {
    const { client } = await openClient(t, { format, flush: "manual" });
    const send = (cmd, size) => (client.send(0), client.send(cmd, new Uint8Array(size)));
    assert.throws(() => send(cmd + 1, 0), { code: "OUT_OF_RANGE" });
    assert.throws(() => send(cmd, size + 1), { code: "PACKET_TOO_LARGE" }, JSON.stringify(format));
    send(cmd, size);
    client.flush();
    assert.equal(client.stats.sent.packets, 4);
  }
});
