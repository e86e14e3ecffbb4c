import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../support/clock.ts";
import { startRelay } from "../support/process.ts";
import { join, playInRoom, playThroughGateway, RESUME, switchTab, upTo } from "./support/players.ts";

// A global of the page.
declare const player;

const sendBothWays = ({ near, far }, count) => Promise.all([near.send(count), far.send(count)]);
const hasLast = async (side, count) => (await side.numbers()).includes(count - 1);

/** One more packet each way comes behind any repeat. The far side must have seen one player, who never left. */
async function assertIntact(game, count) {
  for (const side of [game.near, game.far]) await until(() => hasLast(side, count));
  await sendBothWays(game, 1);
  for (const side of [game.near, game.far]) {
    await until(() => hasLast(side, count + 1));
    assert.deepEqual(await side.numbers(), upTo(count + 1));
  }
  assert.deepEqual(await game.stays(), ["joined"]);
  assert.deepEqual(
    (await game.near.events()).filter((event) => !event.startsWith("reconnecting")),
    [],
  );
}

/** Sends 200 packets each way for each cut. At least half of them go into a link that will never deliver them. */
async function playThroughCuts(game, cuts) {
  for (const cut of upTo(cuts)) {
    await sendBothWays(game, 100);
    game.proxy.swallow();
    await sendBothWays(game, 100);
    await sleep(10);
    game.proxy.cut();
    await until(async () => (await game.near.reconnects()) > cut);
  }
}

async function beginOutage({ proxy, near }) {
  proxy.refuse();
  proxy.cut();
  await until(async () => (await near.events()).length);
}

const seeStays = (game, stays) => until(async () => String(await game.stays()) === String(stays));

for (const [place, play] of Object.entries({ room: playInRoom, gateway: playThroughGateway })) {
  test(`${place}: 4,000 packets each way arrive once and in order through 20 cuts`, async (t) => {
    const game = await play(t);
    await playThroughCuts(game, 20);
    await assertIntact(game, 4000);
    assert.equal(await game.near.reconnects(), 20);
  });

  test(`${place}: without resume, one such cut loses packets both ways`, async (t) => {
    const game = await play(t, [], { reconnect: RESUME.reconnect });
    await playThroughCuts(game, 1);
    await until(async () => (await game.stays()).length === 3);
    await sendBothWays(game, 1);
    for (const side of [game.near, game.far]) {
      await until(() => hasLast(side, 201));
      assert.ok((await side.numbers()).length <= 101);
    }
  });

  test(`${place}: cuts at each step of the handshake and in the replay lose nothing`, async (t) => {
    const game = await play(t);
    game.proxy.swallow();
    for (let i = 0; i < 10; i++) await sendBothWays(game, 2000);
    // The upgrade, its answer, the hello, the welcome, and then the replay.
    game.proxy.cutAtChunks(1, 2, 3, 4, 5, 6);
    game.proxy.cut();
    await until(() => game.proxy.connections >= 8);
    await assertIntact(game, 20_000);
  });

  test(`${place}: an idle link stays, and a swallowed one is found and replaced`, async (t) => {
    const game = await play(t, ["--resume-silence", "900"]);
    await sleep(1500);
    assert.deepEqual(await game.near.events(), []);
    game.proxy.swallow();
    await sendBothWays(game, 100);
    await assertIntact(game, 100);
    assert.deepEqual(await game.near.events(), ["reconnecting HEARTBEAT_TIMEOUT"]);
  });

  test(`${place}: a resume takes over from a socket that the server still believes in`, async (t) => {
    const game = await play(t, ["--resume-silence", "50000"]);
    game.proxy.swallow();
    await sendBothWays(game, 100);
    game.proxy.cutClients();
    await assertIntact(game, 100);
  });

  test(`${place}: a backlog above the rate limit's burst is not taken for a flood`, async (t) => {
    const game = await play(t, ["--max-packet-rate", "500"], { ...RESUME, flush: "immediate" });
    await beginOutage(game);
    await game.near.send(3000);
    game.proxy.restore();
    await until(() => hasLast(game.far, 3000));
    assert.deepEqual(await game.far.numbers(), upTo(3000));
    assert.deepEqual(await game.stays(), ["joined"]);
    assert.equal(await game.near.reconnects(), 1);
  });

  test(`${place}: an expired grace gives RESUME_FAILED, counts the packets and frees the seat`, async (t) => {
    const game = await play(t, ["--resume-grace", "700"]);
    game.proxy.swallow();
    await game.near.send(3);
    await beginOutage(game);
    await game.near.send(2);
    const { error, unsent } = await game.near.ending();
    assert.deepEqual([error, unsent], ["RESUME_FAILED", 5]);
    await seeStays(game, ["joined", "left"]);
    assert.deepEqual(await game.far.numbers(), []);
  });

  test(`${place}: close() delivers what was sent and frees the seat, with no grace time`, async (t) => {
    const game = await play(t, ["--resume-grace", "600000"]);
    await game.near.run(() => {
      player.client.send(1, (w) => w.writeInt(7));
      player.client.close();
    });
    await seeStays(game, ["joined", "left"]);
    assert.deepEqual(await game.far.numbers(), [7]);
    assert.deepEqual(await game.near.ending(), { error: null, code: 1000, unsent: 0 });
  });

  test(`${place}: leaving the page frees the seat, with no grace time`, async (t) => {
    const game = await play(t, ["--resume-grace", "600000"]);
    await game.near.run(() => void setTimeout(() => location.reload()));
    await seeStays(game, ["joined", "left"]);
  });
}

test("a hidden tab stays connected, though its timers are slower than the silence", async (t) => {
  const { near } = await playInRoom(t, ["--resume-silence", "800"]);
  await switchTab(t);
  await until(() => near.run(() => document.hidden));
  await sleep(2500);
  assert.deepEqual(await near.events(), []);
});

test("a tab whose scripts are suspended keeps its session, beyond the silence and the grace", async (t) => {
  const game = await playInRoom(t, ["--resume-silence", "900", "--resume-grace", "900"]);
  const heard = await game.near.suspend(async () => {
    await game.far.send(10);
    await sleep(3000);
  });
  assert.deepEqual(heard, []);
  await game.near.send(10);
  await assertIntact(game, 10);
});

test("a backlog in one batch, larger than the rate limit's whole burst, arrives", async (t) => {
  const game = await playInRoom(t, ["--max-packet-rate", "300"]);
  await beginOutage(game);
  await game.near.send(1800);
  game.proxy.restore();
  await until(() => hasLast(game.far, 1800));
  assert.deepEqual(await game.far.numbers(), upTo(1800));
  assert.deepEqual(await game.stays(), ["joined"]);
});

test("a player resumes while a newcomer is told ROOM_FULL", async (t) => {
  const game = await playInRoom(t, ["--seats", "2"]);
  await beginOutage(game);
  await sendBothWays(game, 10);
  assert.equal((await join(t, game.url, RESUME)).outcome, "ROOM_FULL");
  game.proxy.restore();
  await assertIntact(game, 10);
  assert.deepEqual(await game.near.room(), ["welcome"]);
});

test("in a full server, a player who is there stays, and one who is absent gives way", async (t) => {
  const game = await playInRoom(t, ["--max-connections", "2"]);
  assert.equal((await join(t, game.url, RESUME)).outcome, "SERVER_FULL");
  await beginOutage(game);
  await until(() => game.server.metric("awaiting_resume"));
  assert.equal((await join(t, game.url, RESUME)).outcome, "open");
  game.proxy.restore();
  assert.equal((await game.near.ending()).error, "RESUME_FAILED");
});

for (const signal of ["SIGKILL", "SIGTERM"] as const) {
  test(`a restart by ${signal} gives RESUME_FAILED, and connect() then starts afresh`, async (t) => {
    const { near, server } = await playInRoom(t);
    await server.stop(signal);
    await near.send(4);
    const next = await startRelay(["--log", "warn", "--listen", server.address]);
    t.after(() => next.stop("SIGKILL"));
    assert.deepEqual(await near.ending(), { error: "RESUME_FAILED", code: 4015, unsent: 4 });
    // A draining server may or may not see the other player off first.
    const welcomes = async () => (await near.room()).filter((event) => event === "welcome").length;
    assert.equal(await welcomes(), 1);
    await near.run(() => player.client.connect());
    await until(async () => (await welcomes()) === 2);
  });
}

test("what a TCP server wrote before it closed, during an outage, arrives before UPSTREAM_FAILED", async (t) => {
  const game = await playThroughGateway(t);
  await beginOutage(game);
  game.far.send(500);
  game.sockets[0].end();
  await sleep(100);
  game.proxy.restore();
  assert.equal((await game.near.ending()).error, "RESUME_FAILED");
  assert.equal((await game.near.events()).at(-1), "reconnecting UPSTREAM_FAILED");
  assert.deepEqual(await game.near.numbers(), upTo(500));
});
