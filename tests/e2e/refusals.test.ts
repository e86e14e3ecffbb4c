// The server's close codes, as the typed errors that a game in a browser gets.
import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "../support/clock.ts";
import { startArena } from "../support/process.ts";
import { startProxy } from "../support/proxy.ts";
import { startRedis } from "../support/redis.ts";
import { join, playInRoom, playThroughGateway, RESUME, startRoom } from "./support/players.ts";

// A global of the page.
declare const player;

process.env.TICKWIRE_CLUSTER_SECRET = "a secret that only these tests know";

async function assertEnding(who, error, code) {
  const ending = await who.ending();
  assert.deepEqual([ending.error, ending.code], [error, code]);
}

/** Runs in a page. Joins from a worker whose origin is `null`, and gives "seated", or the error and the close code. */
async function knockWithoutOrigin(options) {
  const asModule = (source: string) => `data:text/javascript,${encodeURIComponent(source)}`;
  const work = async ({ data: { library, options } }) => {
    const { init, Client } = await import(library);
    await init();
    const client = new Client(options);
    client.handle(0xff00, () => postMessage("seated"));
    client.on("close", ({ error, code }) => postMessage([error?.code, code]));
    void client.connect();
  };
  const worker = new Worker(asModule(`onmessage = ${work.toString()}`), { type: "module" });
  worker.postMessage({ library: asModule(await (await fetch("/dist/tickwire.js")).text()), options });
  return new Promise((resolve) => (worker.onmessage = ({ data }) => resolve(data)));
}

for (const [kind, options] of Object.entries({ plain: {}, resuming: RESUME })) {
  /** A resuming client names such a cause in "reconnecting", and then finds that its session is gone. */
  async function assertPassingCause(who, error, code) {
    if (kind === "plain") return assertEnding(who, error, code);
    assert.equal((await who.ending()).error, "RESUME_FAILED");
    assert.equal((await who.events())[0], `reconnecting ${error}`);
  }

  test(`${kind}: a newcomer is refused with the cause`, async (t) => {
    const { server, url } = await playInRoom(t, ["--seats", "2", "--max-rooms", "1"], options);
    for (const [address, error, code] of [
      [url, "ROOM_FULL", 4001],
      [`${server.wsUrl}/rooms/chess/main`, "BAD_ROOM", 4002],
      [`${server.wsUrl}/rooms/relay/second`, "SERVER_FULL", 4009],
    ] as const) {
      const refused = await join(t, address, options);
      await assertEnding(refused, error, code);
      assert.equal(refused.outcome, kind === "plain" ? "open" : error);
    }
  });

  test(`${kind}: a foreign origin is FORBIDDEN, unless a flag allows it`, async (t) => {
    const [strict, lenient] = await Promise.all([startRoom(t), startRoom(t, ["--allow-origin", "null"])]);
    const page = await join(t, strict.url, options);
    assert.deepEqual(await page.run(knockWithoutOrigin, { url: strict.url, ...options }), ["FORBIDDEN", 4010]);
    assert.equal(await page.run(knockWithoutOrigin, { url: lenient.url, ...options }), "seated");
  });

  test(`${kind}: a room's kick is KICKED, and is not tried again`, async (t) => {
    const arena = await startArena();
    t.after(() => arena.stop("SIGKILL"));
    const near = await join(t, `${arena.wsUrl}/rooms/arena/main`, { reconnect: true, ...options });
    // The arena has no such command.
    await near.run(() => player.client.send(1));
    await assertEnding(near, "KICKED", 4003);
    assert.deepEqual(await near.events(), []);
  });

  test(`${kind}: a reserved command is BAD_MESSAGE`, async (t) => {
    const { near } = await playInRoom(t, [], options);
    await near.run(() => player.client.send(0xff01));
    await assertEnding(near, "BAD_MESSAGE", 4008);
  });

  test(`${kind}: a body with no room for the sender's id is PACKET_TOO_LARGE`, async (t) => {
    const { near } = await playInRoom(t, [], options);
    await near.run(() => player.client.send(1, new Uint8Array(65_528)));
    await assertEnding(near, "PACKET_TOO_LARGE", 4007);
  });

  test(`${kind}: SIGTERM is SHUTTING_DOWN`, async (t) => {
    const { near, server } = await playInRoom(t, ["--resume-grace", "300"], options);
    await server.stop();
    await assertPassingCause(near, "SHUTTING_DOWN", 4013);
  });

  test(`${kind}: a TCP server that resets, or is not there, is UPSTREAM_FAILED`, async (t) => {
    const { near, url, tcp, sockets } = await playThroughGateway(t, [], options);
    tcp.close();
    sockets[0].resetAndDestroy();
    await assertPassingCause(near, "UPSTREAM_FAILED", 4014);
    await assertEnding(await join(t, url, options), "UPSTREAM_FAILED", 4014);
  });
}

test("plain: a flood is slowed down, and loses nothing", async (t) => {
  const { near, far } = await playInRoom(t, ["--max-packet-rate", "500"], {});
  await near.send(3000);
  await until(async () => (await far.numbers()).length === 3000);
  assert.deepEqual(await near.events(), []);
});

test("plain: a game's own subprotocol connects", async (t) => {
  const { url } = await startRoom(t);
  assert.equal((await join(t, url, { protocols: "mygame.v1" })).outcome, "open");
});

// A resuming player gets RESUME_FAILED in place of the next two.
test("plain: a player who stops reading is TOO_SLOW", async (t) => {
  const { near, far, proxy } = await playInRoom(t, ["--max-queued", "65536", "--max-byte-rate", "1000000000"], {});
  proxy.stall();
  await until(async () => {
    await far.run(() => [1, 2, 3, 4].forEach(() => player.client.send(1, new Uint8Array(60_000))));
    return (await far.room()).includes("left");
  });
  proxy.restore();
  await assertEnding(near, "TOO_SLOW", 4004);
});

test("plain: a player whose pongs do not arrive gets IDLE_TIMEOUT", async (t) => {
  const { server, url } = await startRoom(t, ["--idle-timeout", "300"]);
  const proxy = await startProxy(url);
  t.after(() => proxy.stop());
  const near = await join(t, proxy.url);
  proxy.stall();
  await until(async () => (await server.metric("connections")) === 0);
  proxy.restore();
  await assertEnding(near, "IDLE_TIMEOUT", 4012);
});

test("a room whose name another node has taken is ROOM_FAILED", async (t) => {
  const redis = await startRedis();
  const [first, second] = await Promise.all([1, 2].map(() => startRoom(t, ["--redis", redis.url])));
  t.after(() => redis.stop());
  const [plain, resuming] = [await join(t, first.url), await join(t, first.url, RESUME)];

  // This saves waiting for the lease to end. The owner is paused, so that it cannot claim the name again.
  first.server.signal("SIGSTOP");
  assert.equal(redis.ask("DEL", "tickwire:1:room:relay/main"), "1");
  const taker = await join(t, second.url);
  await until(async () => (await taker.room()).includes("welcome"));
  first.server.signal("SIGCONT");

  await assertEnding(plain, "ROOM_FAILED", 4005);
  assert.equal((await resuming.ending()).error, "RESUME_FAILED");
  assert.equal((await resuming.events())[0], "reconnecting ROOM_FAILED");
});
