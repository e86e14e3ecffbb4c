// What a game gets wrong, or a busy day brings, and what it is told.
import assert from "node:assert/strict";
import { createServer } from "node:http";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { gzipSync } from "node:zlib";
import { Party, realParty, virtualParty } from "./support/party.ts";

test("options in the place of an empty value are refused, not lost", async (context) => {
  const { t, party, lobby } = await virtualParty(context);
  const ada = await lobby.create();
  const room = t.room(party, ada.code);
  assert.throws(() => room.broadcast("over", { except: room.players.get(1) }), { code: "BAD_ARGUMENT" });
  assert.throws(() => ada.send("ready", { latest: true }), { code: "BAD_ARGUMENT" });
  await assert.rejects(
    t.until(async () => false),
    { code: "BAD_ARGUMENT" },
  );
});

test("a room that no longer fits the match that made it fails that match once, and says why", async (context) => {
  for (const setup of [(room) => (room.meta = { map: "dust" }), (room) => room.lock()]) {
    const { lobby, errors } = await virtualParty(context, { setup });
    await assert.rejects(lobby.match({}, { where: { mode: "ranked" } }), { code: "ROOM_FAILED" });
    assert.match(errors.pop().message, /after setup/);
  }
});

test("a crowd is matched into rooms that lock at two", async (context) => {
  const setup = (room) => room.on("join", () => room.players.size === 2 && room.lock());
  const { lobby } = await realParty(context, { create: () => sleep(30), setup });
  const rooms = await Promise.all(Array.from({ length: 50 }, () => lobby.match()));
  assert.equal(new Set(rooms.map(({ code }) => code)).size, 25);
});

test("a player who is kicked during the join is refused", async (context) => {
  const { lobby } = await virtualParty(context, { setup: (room) => room.on("join", (player) => player.kick()) });
  await assert.rejects(lobby.create(), { code: "KICKED" });
});

test("a spectator does not end a room that waits for its first player", async (context) => {
  const { t, lobby } = await virtualParty(context, { spectators: 1 });
  const code = await t.createRoom(Party);
  await (await lobby.spectate(code)).leave();
  await t.advance(1000);
  assert.equal((await lobby.join(code)).code, code);
});

test("game time stands still for an auth that takes real time", async (context) => {
  const { t } = await virtualParty(context);
  await t.lobby(Party, { auth: () => sleep(20, "ticket") }).create();
  assert.ok(t.now() < 10, `${t.now()}`);
});

test("a blocked event loop does not use up a handler's time", async (context) => {
  const setup = (room) =>
    room.handle("ready", async () => {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, await Promise.resolve(1100));
      await sleep(20);
    });
  const { lobby } = await realParty(context, { setup }, { handlerTimeout: 1000 });
  assert.equal(await (await lobby.create()).request("ready"), undefined);
});

test("a create that finishes after its timeout is not set up", async (context) => {
  const [made, setup] = [Promise.withResolvers(), context.mock.fn()];
  const { lobby, errors } = await realParty(context, { create: () => made.promise, setup }, { handlerTimeout: 50 });
  await assert.rejects(lobby.create(), { code: "ROOM_FAILED" });
  made.resolve({});
  await sleep(20);
  assert.deepEqual([setup.mock.callCount(), errors.splice(0).length], [0, 1]);
});

test("the fetch hook can pass on a response that came compressed", async (context) => {
  const upstream = createServer((_, response) => response.setHeader("content-encoding", "gzip").end(gzipSync("hello")));
  await new Promise((resolve) => upstream.listen(0, "127.0.0.1", resolve));
  context.after(() => upstream.close().closeAllConnections());
  const { url } = await realParty(context, {}, { fetch: () => fetch(`http://127.0.0.1:${upstream.address().port}`) });
  assert.equal(await (await fetch(`${url}/proxy`)).text(), "hello");
});
