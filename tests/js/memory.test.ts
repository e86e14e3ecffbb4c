// What a client does to wasm memory, which never shrinks, and what it does when memory or the stack runs out.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { setFlagsFromString } from "node:v8";
import { settle } from "../support/clock.ts";
import { FakeSocket } from "../support/fake-socket.ts";
import { packet } from "../support/packets.ts";
import { batch, causes } from "../support/timed-client.ts";

const MIB = 1 << 20;
const PAGE_BYTES = 64 << 10;
const wasm = readFileSync(new URL(import.meta.resolve("tickwire/tickwire.wasm")));
let copies = 0;

/** A copy of the package with a wasm of its own, as a new page has, whose memory can grow to `maxMib`. */
async function newPage(t, maxMib = 1024) {
  setFlagsFromString(`--wasm-max-mem-pages=${(maxMib * MIB) / PAGE_BYTES}`);
  const { Client, init, Receiver } = await import(`../../dist/slim.js?${++copies}`);
  let memory;
  await init(async (imports) => {
    const { instance } = await WebAssembly.instantiate(wasm, imports);
    memory = instance.exports.memory;
    return instance;
  });
  function open(options = {}) {
    const [socket, closes] = [new FakeSocket(), []];
    const client = new Client({ url: "ws://127.0.0.1:0", socket: () => socket, ...options });
    t.after(() => client.destroy());
    client.on("close", (info) => closes.push(info));
    client.on("warning", () => {});
    void client.connect();
    socket.open();
    return { client, socket, closes };
  }
  return { Client, Receiver, open, mib: () => memory.buffer.byteLength / MIB };
}

function assertWorks({ client, socket }) {
  let got;
  client.handle(5, (r) => (got = r.readByte()));
  socket.receive(packet(5, [7]));
  client.send(6);
  client.flush();
  assert.deepEqual([client.state, got, socket.sent.at(-1)?.slice(-8)], ["open", 7, batch(6)]);
}

const repeated = (bytes, count) => Buffer.alloc(bytes.length * count, bytes);
const fillers = {
  "empty packets, one to a message": [{}, packet(1)],
  "small packets, one to a message": [{}, packet(1, new Uint8Array(16))],
  "messages of many packets": [{}, repeated(packet(1), 1000)],
  "large packets": [{}, packet(1, new Uint8Array(40_000))],
  "JSON with words as commands": [{ format: "json" }, Buffer.from('{"pid":"move"}')],
  text: [{ format: "text" }, Buffer.from("POS 1")],
  "transformed packets": [{ transform: () => ({ incoming() {} }) }, packet(1, new Uint8Array(200))],
};

for (const [kind, [options, data]] of Object.entries(fillers)) {
  test(`a full inbox takes at most twice its 16 MiB: ${kind}`, async (t) => {
    const page = await newPage(t);
    const { socket, client, closes } = page.open({ dispatch: "manual", ...options });
    for (let i = 0; i < 600_000 && socket.attached; i++) socket.onmessage({ data });
    const mib = page.mib();
    client.pump({ maxPackets: 1 });
    assert.ok(client.stats.inbox.bytes > 15 * MIB && mib <= 32, `${mib} MiB`);
    assert.deepEqual([client.state, causes(closes)], ["closed", []]);
  });
}

test("messages that grow to 4 MiB reuse the memory of those before", async (t) => {
  const page = await newPage(t);
  const { client, socket } = page.open();
  let count = 0;
  client.handle(1, () => void count++);
  for (let size = 1; size <= 64; size++) socket.receive(repeated(packet(1, new Uint8Array(65_000)), size));
  assert.ok(page.mib() <= 16, `${page.mib()} MiB`);
  assert.equal(count, (64 * 65) / 2);
});

test("sends that grow to 4 MiB reuse it too", async (t) => {
  const page = await newPage(t);
  const { client, socket } = page.open({ format: { header: [["cmd", "u8"]], maxPacket: 8 * MIB } });
  socket.send = () => {};
  for (let size = 1; size <= 64; size++) assert.ok(client.send(1, new Uint8Array(size * 65_000)));
  assert.ok(page.mib() <= 32, `${page.mib()} MiB`);
});

const LARGE = { format: { header: [["cmd", "u8"]], maxPacket: 64 * MIB } };
const repeatedly = (act) => (rig) => {
  for (let i = 0; i < 600_000 && rig.client.state === "open"; i++) act(rig);
};
const exhausters = {
  "an inbox": [{ dispatch: "manual" }, repeatedly(({ socket }) => socket.receive(packet(1, new Uint8Array(200))))],
  "a binary message": [LARGE, ({ socket }) => socket.receive(new Uint8Array(20 * MIB))],
  "a text message": [{ format: "text" }, ({ socket }) => socket.receiveText("POS 1\n".repeat(4 * MIB))],
  "a message's many packets": [{}, ({ socket }) => socket.receive(repeated(packet(1), MIB))],
  "an unfinished packet": [
    { format: { header: [["length", "u32"]], lengthCounts: "body", maxPacket: 64 * MIB } },
    repeatedly(({ socket }) => socket.receive(Buffer.alloc(65_536, 1))),
  ],
  "a send": [LARGE, ({ client }) => assert.throws(() => client.send(1, new Uint8Array(20 * MIB)), { code: "CRASHED" })],
};

for (const [kind, [options, exhaust]] of Object.entries(exhausters)) {
  test(`memory that runs out for ${kind} closes that client, and no other`, async (t) => {
    const page = await newPage(t, 8);
    const [other, rig] = [page.open(), page.open(options)];
    const pending = rig.client.request(0, undefined, { reply: 0 }).catch((error) => error.code);
    exhaust(rig);
    rig.client.pump();
    await settle();
    assert.match(causes(rig.closes).join(), /^(INBOX_FULL|CRASHED)$/);
    assert.match(await pending, /^(CONNECTION_LOST|CRASHED)$/);
    assert.deepEqual([rig.client.state, rig.socket.closes.length, rig.socket.attached], ["closed", 1, false]);
    assertWorks(other);
    assertWorks(page.open());
  });
}

test("an outbox for which memory runs out refuses packets, and keeps those that it took", async (t) => {
  const page = await newPage(t, 8);
  const { client, socket, closes } = page.open({ flush: "manual", maxOutbox: 64 * MIB });
  let [accepted, left] = [0, 0];
  while (accepted < 100_000 && client.send(1, new Uint8Array(996))) accepted++;
  socket.send = (bytes) => void (left += bytes.length / 1000);
  client.flush();
  assert.deepEqual([left, closes], [accepted, []]);
});

const calls = {
  send: ({ client }) => client.send(1),
  "a staged send": ({ client }) => client.send(1, (w) => w.writeByte(1), { latest: "a" }) && client.send(2),
  flush: ({ client }) => client.send(1) && client.flush(),
  stats: ({ client }) => client.stats,
  "a message": ({ socket }) => socket.onmessage({ data: packet(5, [0]) }),
};

/** Calls `act` with room on the stack for about `frames` small calls. Returns whether it came through. */
function nearStackEnd(frames, act) {
  let isDone = false;
  function dive() {
    let room = 0;
    try {
      room = dive() + 1;
      if (room === frames) isDone = (act(), true);
    } catch {
      // Either the end of the stack, or what `act` made of it.
      if (room > 0) return Infinity;
    }
    return room;
  }
  dive();
  return isDone;
}

for (const [kind, act] of Object.entries(calls)) {
  test(`a stack overflow in ${kind} leaves a client that works, or one that says that it is closed`, async (t) => {
    const page = await newPage(t);
    const [other, outcomes] = [page.open(), new Set()];
    for (let frames = 1; frames < 2000; frames = Math.ceil(frames * 1.06)) {
      const rig = page.open({ flush: kind === "send" ? "immediate" : "microtask" });
      outcomes.add(nearStackEnd(frames, () => act(rig)));
      await settle();
      const { client, socket, closes } = rig;
      if (closes.length === 0) assertWorks(rig);
      else assert.deepEqual([causes(closes), client.state, socket.attached], [["CRASHED"], "closed", false]);
      client.destroy();
    }
    assertWorks(other);
    assert.equal(outcomes.size, 2);
  });
}

test("a crash does not claim that nothing was lost", async (t) => {
  const { client, closes } = (await newPage(t, 8)).open({ ...LARGE, flush: "manual" });
  for (const cmd of [1, 2, 3]) client.send(cmd);
  assert.throws(() => client.send(1, new Uint8Array(20 * MIB)), { code: "CRASHED" });
  await settle();
  assert.equal(closes[0].unsent, NaN);
});

test("after a crash, the close listener can make the shared client anew, with the same receivers", async (t) => {
  const { Client, Receiver } = await newPage(t, 8);
  t.after(() => Client.destroyShared());
  const world = new Receiver("world");
  const start = () => Client.shared({ url: "ws://127.0.0.1:0", ...LARGE }).addReceiver(world);
  const first = start();
  first.on("close", start);
  assert.throws(() => first.send(1, new Uint8Array(20 * MIB)), { code: "CRASHED" });
  await settle();
  assert.ok(world.client !== undefined && world.client !== first && world.client === Client.shared());
});

test("destroyed clients leave no memory behind", async (t) => {
  const page = await newPage(t);
  async function use(count) {
    for (let i = 0; i < count; i++) {
      const rig = page.open({ flush: "microtask", reconnect: true, heartbeat: { cmd: 9 } });
      rig.client.request(1, new Uint8Array(4000)).catch(() => {});
      rig.socket.receive(packet(1, new Uint8Array(4000)).subarray(0, -1));
      rig.client.destroy();
      await Promise.resolve();
    }
    return page.mib();
  }
  assert.equal(await use(50), await use(1000));
});
