// The preset against a real Pinus connector, in a process of its own.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { pinus } from "../../dist/formats.js";
import { until } from "../support/clock.ts";
import { launch, startGateway } from "../support/process.ts";
import { startProxy } from "../support/proxy.ts";
import { seeded } from "../support/seeded.ts";
import { clientOf, closing, next, watchedSocket } from "./support.ts";

const [ECHO, SAY, WORLD, COUNT, FAIL, KICK] = ["echo", "say", "world", "count", "fail", "kick"].map(
  (method) => `connector.game.${method}`,
);

async function startPinus(settings) {
  const env = { ...process.env, CONNECTOR: JSON.stringify(settings) };
  return launch(process.execPath, ["tests/servers/pinus/app.js"], env);
}

// The first has the settings of Pinus's own template, but for a shorter heartbeat. It waits twice that long for one.
const [full, bare] = await Promise.all([
  startPinus({ useDict: true, useProtobuf: true, heartbeat: 1 }),
  startPinus({}),
]);
const gateway = await startGateway(full.address);
after(() => Promise.all([full, bare, gateway].map((server) => server.stop("SIGKILL"))));

for (const [name, options] of Object.entries({
  "with a dictionary": { url: full.wsUrl },
  "with none": { url: bare.wsUrl },
  "through the gateway": { url: gateway.wsUrl },
  "through the gateway with resume": { url: gateway.wsUrl, resume: true },
})) {
  test(`${name}: requests, notifies and pushes, then a kick`, async (t) => {
    const { client, warnings } = clientOf(t, pinus({ ...options, reconnect: true }));
    await client.connect();
    // From 128 on, a request's number takes two bytes.
    const messages = Array.from({ length: 200 }, (_, n) => ({ n, text: "世界😀".repeat(n) }));
    const replies = await Promise.all(messages.map((message) => client.request(ECHO, message)));
    assert.deepEqual(
      replies.map(({ message }) => message),
      messages,
    );
    for (const route of ["onChat", "notInTheDictionary"]) {
      client.send(SAY, { route, text: "hi" });
      assert.deepEqual(await next(client, route), { text: "hi" });
    }

    client.send(KICK, { reason: "cheating" });
    const [last, { error }] = await Promise.all([next(client, "onChat"), closing(client)]);
    assert.deepEqual([last, error.code, client.state, warnings], [{ text: "bye" }, "KICKED", "closed", []]);
    assert.match(error.message, /cheating/);
  });
}

test("the dictionary's routes cross as numbers, both ways", async (t) => {
  const { socket, traffic } = watchedSocket();
  const { client } = clientOf(t, pinus({ url: full.wsUrl, socket }));
  await client.connect();
  await until(() => traffic.length === 4);
  client.send(SAY, { route: "onChat" });
  await next(client, "onChat");
  const [sent, received] = traffic.slice(4).map((data) => Buffer.from(data).toString("latin1"));
  assert.deepEqual([sent, received], ['\x04\0\0\x15\x03\0\x05{"route":"onChat"}', "\x04\0\0\x05\x07\0\x07{}"]);
});

test("the handshake carries user and sys, and onConnect logs in ahead of what the game has sent", async (t) => {
  const seen = [];
  const { client } = clientOf(
    t,
    pinus({
      url: bare.wsUrl,
      user: async () => ({ token: "t" }),
      sys: { type: "egret" },
      async onConnect(link, user) {
        seen.push(user, (await link.request(ECHO, "login")).message);
      },
    }),
  );
  client.connect();
  seen.push((await client.request(ECHO, "early")).message);
  assert.deepEqual(seen, [{ user: { token: "t" }, type: "egret" }, "login", "early"]);
});

test("a refused handshake fails the connect with the server's code", async (t) => {
  const crypto = await startPinus({ useCrypto: true });
  t.after(() => crypto.stop());
  for (const [options, code, message] of [
    [{ url: bare.wsUrl, sys: { version: "0.0.0" } }, 501, /checkClient/],
    [{ url: bare.wsUrl, user: { isBanned: true } }, 500, /handshake failed/],
    [{ url: gateway.wsUrl, user: { isBanned: true }, resume: true }, 500, /handshake failed/],
    [{ url: crypto.wsUrl }, 500, /useCrypto/],
  ]) {
    const error = await clientOf(t, pinus(options))
      .client.connect()
      .catch((error) => error);
    assert.deepEqual([error.code, error.cause?.serverCode], ["CONNECT_FAILED", code]);
    assert.match(error.message, message);
  }
});

test("a handler that fails rejects its request, also where the reply is protobuf", async (t) => {
  const { client } = clientOf(t, pinus({ url: full.wsUrl }));
  await client.connect();
  await assert.rejects(client.request(FAIL), { code: "REQUEST_FAILED", serverCode: 500, reply: { code: 500 } });
  await assert.rejects(client.request(COUNT), { code: "REQUEST_FAILED", message: /did not fit its proto/ });
  assert.deepEqual(await client.request(COUNT, { count: 300 }), { count: 300 });
});

test("protobuf bodies cross both ways, also one that was sent before the handshake", async (t) => {
  const point = { x: 1.5, y: -0.1 };
  const world = {
    name: "世界".repeat(50),
    time: 1_700_000_000_000,
    delta: -300,
    ready: true,
    steps: [0, -1, 2 ** 40],
    tags: ["a", ""],
    path: [point, point],
    scores: { ada: -1, bob: 2 },
    seats: { 7: point },
  };
  const { client } = clientOf(t, pinus({ url: full.wsUrl }));
  client.connect();
  for (let round = 0; round < 2; round++) {
    const [pushed, read] = await Promise.all([next(client, "onWorld"), client.request(WORLD, world)]);
    assert.deepEqual(read, { ...world, seats: [[7, point]] });
    assert.deepEqual(pushed, { ...world, seats: new Map([[7, point]]) });
  }
});

test("seeded protobuf bodies come back as they left", async (t) => {
  const { random } = seeded(1);
  const some = (make) => Array.from({ length: 1 + random(4) }, make);
  const unsigned = () => random(2 ** random(51));
  const signed = () => unsigned() - unsigned();
  const text = () => "aé世😀".repeat(random(20));
  const point = () => ({ x: Math.fround(signed() / 7), y: signed() / 7 });
  const fields = {
    time: unsigned,
    delta: signed,
    ready: () => random(2) === 1,
    steps: () => some(signed),
    tags: () => some(text),
    path: () => some(point),
    scores: () => Object.fromEntries(some(() => [text(), signed()])),
  };
  const { client } = clientOf(t, pinus({ url: full.wsUrl }));
  await client.connect();
  for (let round = 0; round < 100; round++) {
    const world = { name: text() };
    for (const [name, make] of Object.entries(fields)) if (random(2)) world[name] = make();
    assert.deepEqual(await Promise.all([next(client, "onWorld"), client.request(WORLD, world)]), [world, world]);
  }
});

test("a body that does not fit its proto throws at the send, and names the field", async (t) => {
  const { client } = clientOf(t, pinus({ url: full.wsUrl }));
  await client.connect();
  for (const [body, message] of [
    [{}, /world\.name is required/],
    [{ name: "a", time: -1 }, /world\.time is no uInt32/],
    [{ name: "a", delta: 0.5 }, /world\.delta is no int32/],
    [{ name: "a", tags: "a" }, /world\.tags must be an array/],
    [{ name: "a", path: [{ x: 1 }] }, /world\.path\.y is required/],
  ]) {
    assert.throws(() => client.send(WORLD, body), { name: "TickwireError", code: "BAD_ARGUMENT", message });
  }
  assert.equal((await client.request(ECHO, "still open")).message, "still open");

  const early = clientOf(t, pinus({ url: full.wsUrl })).client;
  early.connect();
  early.send(WORLD, {});
  const { error } = await closing(early);
  assert.equal(error.code, "CODEC_FAILED");
  assert.match(error.message, /world\.name is required/);
});

test("batched sends reach a WebSocket one by one, since Pinus takes no more", async (t) => {
  const { client } = clientOf(t, pinus({ url: bare.wsUrl, flush: "microtask" }));
  await client.connect();
  const replies = await Promise.all([client.request(ECHO, { n: 1 }), client.request(ECHO, { n: 2 })]);
  assert.deepEqual([replies[0].message, replies[1].message], [{ n: 1 }, { n: 2 }]);
});

test("a reconnect shakes hands again, and carries what was sent meanwhile", async (t) => {
  const proxy = await startProxy(full.wsUrl);
  t.after(() => proxy.stop());
  const { client } = clientOf(t, pinus({ url: proxy.url, reconnect: { minDelay: 10 }, flush: "manual" }));
  await client.connect();
  const replies = [client.request(COUNT, { count: 1 })];
  proxy.cut();
  await new Promise((resolve) => client.on("reconnecting", resolve));
  replies.push(client.request(COUNT, { count: 2 }));
  client.flush();
  assert.deepEqual(await Promise.all(replies), [{ count: 1 }, { count: 2 }]);
});

test("heartbeats keep sessions alive, over a WebSocket and across a cut at any point between two", async (t) => {
  async function survives(options, disturb = async () => {}) {
    const { client, warnings } = clientOf(t, pinus(options));
    await client.connect();
    const { session } = await client.request(ECHO);
    await Promise.all([disturb(), sleep(3300)]);
    assert.deepEqual([(await client.request(ECHO)).session, warnings], [session, []]);
    return client.stats;
  }
  async function survivesCutAt(millis, outage = 400, { wsUrl } = gateway) {
    const proxy = await startProxy(wsUrl);
    t.after(() => proxy.stop());
    const options = { url: proxy.url, resume: true, reconnect: { minDelay: 20, maxDelay: 50 } };
    const stats = await survives(options, async () => {
      await sleep(millis);
      proxy.refuse();
      proxy.cut();
      await sleep(outage);
      proxy.restore();
    });
    assert.equal(stats.reconnects, 1);
  }
  // A server that waits longer rides out an outage of several intervals.
  const patient = await startPinus({ heartbeat: 1, timeout: 31 });
  const patientGateway = await startGateway(patient.address);
  t.after(() => Promise.all([patient.stop(), patientGateway.stop("SIGKILL")]));
  const cuts = Array.from({ length: 10 }, (_, tenth) => survivesCutAt(100 * tenth + 50));
  const [direct] = await Promise.all([survives({ url: full.wsUrl }), survivesCutAt(50, 3100, patientGateway), ...cuts]);
  assert.ok(direct.roundTrip >= 0);
});
