import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { Lobby } from "tickwire/rooms";
import { protocol } from "tickwire/protocol";
import { launch } from "../support/process.ts";
import { startRedis } from "../support/redis.ts";
import { collect, eventually, Party, realParty } from "./support/party.ts";

const redis = await startRedis();
const cluster = { redis: redis.url, secret: "a secret of the test's own" };
const env = { ...process.env, OPTIONS: JSON.stringify({ cluster }) };
const start = () => launch("node", [join(import.meta.dirname, "support/node.ts")], env);
const nodes = await Promise.all([start(), start()]);
after(async () => {
  await Promise.all(nodes.map((node) => node.stop()));
  await redis.stop();
});
const lobbies = nodes.map(({ url }, index) => new Lobby(Party, { url, auth: () => `ticket ${index}` }));
const leave = (rooms) => Promise.all(rooms.map((room) => room.leave()));

test("a code works on any node, with the identity and each typed refusal", async () => {
  const ada = await lobbies[0].create();
  const far = lobbies[1];
  const bob = await far.join(ada.code.toLowerCase());
  const heard = collect(bob, "say");
  assert.deepEqual(await bob.request("play", { card: 3 }), { left: 2 });
  assert.deepEqual(heard, [{ from: nodes[0].pid, text: "ticket 1" }]);

  await assert.rejects(far.join(ada.code, { name: "eve" }), { code: "REQUEST_FAILED", serverCode: "BANNED" });
  await assert.rejects(far.join("CFHJKL"), { code: "NO_SUCH_ROOM" });
  await assert.rejects(new Lobby(protocol("party", {}), { url: nodes[1].url }).join(ada.code), { code: "OUTDATED" });
  assert.deepEqual(await far.list(), []);
  await ada.request("ready");
  await assert.rejects(far.join(ada.code), { code: "ROOM_LOCKED" });
  await leave([ada, bob, await far.spectate(ada.code)]);
  await eventually(() =>
    far.spectate(ada.code).then(
      (room) => room.leave(),
      ({ code }) => code === "NO_SUCH_ROOM",
    ),
  );
});

test("of racing joins on both nodes, exactly the free seats get in", async () => {
  const ada = await lobbies[0].create();
  const outcomes = await Promise.allSettled(Array.from({ length: 20 }, (_, i) => lobbies[i % 2].join(ada.code)));
  const rooms = outcomes.flatMap(({ value }) => value ?? []);
  assert.equal(rooms.length, 2);
  assert.deepEqual(new Set(outcomes.flatMap(({ reason }) => reason?.code ?? [])), new Set(["ROOM_FULL"]));
  await leave([ada, ...rooms]);
});

test("racing joins that may make a named room make one", async () => {
  const rooms = await Promise.all([0, 1, 1].map((node) => lobbies[node].join("Red Keep", {}, { create: true })));
  assert.deepEqual(rooms.map(({ playerId }) => playerId).sort(), [1, 2, 3]);
  await leave(rooms);
});

test("racing matches keep to their filters and seats, and the list shows every node's rooms", async () => {
  const modes = ["casual", "ranked"];
  const match = async (i) => ({
    mode: modes[i % 2],
    room: await lobbies[(i >> 1) % 2].match({}, { where: { mode: modes[i % 2] } }),
  });
  const players = await Promise.all(Array.from({ length: 24 }, (_, i) => match(i)));
  const groups = Map.groupBy(players, ({ room }) => room.code);
  for (const group of groups.values())
    assert.ok(group.length <= 3 && group.every(({ mode }) => mode === group[0].mode));
  assert.equal(groups.size, 8);

  const ranked = [...groups].filter(([, [{ mode }]]) => mode === "ranked").map(([code]) => code);
  for (const lobby of lobbies) {
    const list = () => lobby.list({ where: { mode: "ranked" } });
    await eventually(async () => (await list()).filter(({ players }) => players === 3).length === 4);
    assert.deepEqual((await list()).map(({ code }) => code).sort(), ranked.sort());
  }
  await players[1].room.request("ready");
  await eventually(async () => (await lobbies[1].list()).length === 7);
  await leave(players.map(({ room }) => room));
});

test("a room that one node's server makes is found from another", async (context) => {
  const { server } = await realParty(context, {}, { cluster });
  const code = await server.createRoom(Party, {}, { public: true });
  await eventually(async () => (await lobbies[0].list()).some((room) => room.code === code));
  assert.equal((await lobbies[1].match()).code, code);
});

test("a player whose forwarding node stops comes back through another, and loses nothing", async () => {
  const forwarder = await start();
  let url = forwarder.url;
  const ada = await lobbies[0].create();
  const bob = await new Lobby(Party, { url: () => url }).join(ada.code);
  url = nodes[1].url;
  await forwarder.stop("SIGTERM");
  assert.deepEqual(await bob.request("play", { card: 3 }), { left: 2 });
  await leave([ada, bob]);
});
