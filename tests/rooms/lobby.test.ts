import assert from "node:assert/strict";
import { test } from "node:test";
import { TickwireError } from "tickwire";
import { int, protocol } from "tickwire/protocol";
import { Refusal } from "tickwire/server";
import { chat, collect, ending, Party, record, virtualParty } from "./support/party.ts";

test("a created room is private, and its code may be typed loosely", async (context) => {
  const { t, lobby } = await virtualParty(context);
  const ada = await lobby.create();
  assert.match(ada.code, /^[CFHJKLMPQRWXY34679]{6}$/);
  const bob = await lobby.join(` ${ada.code.slice(0, 3)} ${ada.code.slice(3)}`.toLowerCase());
  assert.deepEqual([bob.code, ada.playerId, bob.playerId], [ada.code, 1, 2]);

  const heard = collect(ada, "say");
  bob.send("say", { text: "héllo" });
  await t.advance(20);
  assert.deepEqual(heard, [{ from: 2, text: "héllo" }]);
  assert.deepEqual(await lobby.list(), []);
  assert.notEqual((await lobby.match()).code, ada.code);
});

test("a wrong code makes no room, and guessing is slowed", async (context) => {
  let made = 0;
  const { t, lobby } = await virtualParty(context, { create: () => made++ });
  for (const code of ["CFHJKL", "nonsense", "", "a/b", "x".repeat(500)]) {
    await assert.rejects(
      lobby.join(code),
      (error) => error instanceof TickwireError && error.code === "NO_SUCH_ROOM",
      code,
    );
  }
  assert.equal(t.now(), 0);
  for (let i = 0; i < 45; i++) await assert.rejects(lobby.join("CFHJKL"), { code: "NO_SUCH_ROOM" });
  assert.ok(t.now() >= 25_000, `${t.now()}`);
  assert.equal(made, 0);
});

test("a room ends with its last player, and its code with it", async (context) => {
  const log = [];
  const { lobby } = await virtualParty(context, { setup: (room) => record(room, log) });
  const ada = await lobby.create();
  const end = ending(ada);
  await ada.leave();
  assert.deepEqual(log, ["join 1", "leave 1", "close"]);
  assert.deepEqual(end, { isClosed: true, error: undefined });
  await assert.rejects(lobby.join(ada.code), { code: "NO_SUCH_ROOM" });
});

test("match and list see public, unlocked rooms, by their meta", async (context) => {
  const { t, party, lobby } = await virtualParty(context, { seats: 2 });
  const ranked = await lobby.match({}, { where: { mode: "ranked" } });
  const open = await lobby.create({}, { public: true });
  const room = t.room(party, open.code);
  room.meta = { mode: "casual", tags: ["new"] };
  room.meta.map = "dunes";
  await t.advance();

  const listed = { code: open.code, players: 1, seats: 2, meta: { mode: "casual", map: "dunes", tags: ["new"] } };
  assert.deepEqual(await lobby.list({ where: { map: "dunes", mode: undefined } }), [listed]);
  assert.deepEqual(
    (await lobby.list({ where: { mode: "ranked" } })).map(({ code }) => code),
    [ranked.code],
  );
  assert.equal((await lobby.list()).length, 2);

  room.lock();
  assert.deepEqual(await lobby.list({ where: { mode: "casual" } }), []);
  await assert.rejects(lobby.join(open.code), { code: "ROOM_LOCKED" });
  room.unlock();
  assert.equal((await lobby.match({}, { where: { mode: "casual" } })).code, open.code);
  await assert.rejects(lobby.join(open.code), { code: "ROOM_FULL" });
  assert.notEqual((await lobby.match({}, { where: { mode: "casual" } })).code, open.code);
});

test("a change to meta is checked where it is made, and none can go unseen", async (context) => {
  const { t, party, lobby } = await virtualParty(context);
  const { meta } = t.room(party, (await lobby.create()).code);
  meta.tags = ["a"];
  assert.throws(() => (meta.mode = "hard"), { code: "BAD_ARGUMENT", message: /meta\.mode/ });
  assert.throws(() => (meta.mood = "casual"), { code: "BAD_ARGUMENT", message: /no "mood"/ });
  assert.throws(() => (meta.map = "x".repeat(1024)), { code: "OUT_OF_RANGE" });
  assert.throws(() => meta.tags.push("b"), TypeError);
  assert.deepEqual({ ...meta }, { tags: ["a"] });
  delete meta.tags;
  assert.deepEqual({ ...meta }, {});
});

test("racing matches fill each room before the next, also when a join locks it", async (context) => {
  const setup = (room) => room.on("join", () => room.players.size === 3 && room.lock());
  for (const definition of [{ seats: 3 }, { seats: 8, setup }]) {
    const { lobby } = await virtualParty(context, definition, { latency: 10 });
    const rooms = await Promise.all(Array.from({ length: 60 }, () => lobby.match()));
    const sizes = [...Map.groupBy(rooms, ({ code }) => code).values()].map(({ length }) => length);
    assert.ok(
      sizes.every((size) => size <= 3),
      `${sizes}`,
    );
    if (definition.seats === 3) assert.equal(sizes.length, 20);
  }
});

test("a spectator takes no seat, hears broadcasts, and reaches only handlers that ask for it", async (context) => {
  let room;
  const setup = (given) => {
    room = given;
    room.handle("play", () => ({ left: 1 }));
    room.handle("say", (player, { text }) => room.broadcast("say", { from: player.id, text }), { spectators: true });
  };
  const { lobby } = await virtualParty(context, { seats: 1, spectators: 1, setup });
  const ada = await lobby.create();
  room.lock();
  const eve = await lobby.spectate(ada.code);
  assert.deepEqual([[...room.players.keys()], [...room.spectators.keys()]], [[1], [2]]);
  await assert.rejects(lobby.spectate(ada.code), { code: "ROOM_FULL" });
  await assert.rejects(eve.request("play", { card: 1 }), { code: "FORBIDDEN" });
  const heard = collect(eve, "say");
  await eve.request("say", { text: "go" });
  assert.deepEqual(heard, [{ from: 2, text: "go" }]);
});

test("a join makes a named room only where its kind allows that", async (context) => {
  const closed = await virtualParty(context);
  await assert.rejects(closed.lobby.join("forest", {}, { create: true }), { code: "BAD_ROOM" });

  const { t, party, lobby } = await virtualParty(context, { createOnJoin: true, create: (options) => options });
  await assert.rejects(lobby.join("Red Keep"), { code: "NO_SUCH_ROOM" });
  const join = () => lobby.join("Red Keep", {}, { create: true, options: { rounds: 3 } });
  const rooms = await Promise.all([join(), join()]);
  assert.deepEqual(
    rooms.map(({ code, playerId }) => `${code} ${playerId}`),
    ["Red Keep 1", "Red Keep 2"],
  );
  assert.deepEqual(t.room(party, "Red Keep").state, { rounds: 3 });
});

test("a room that the server makes waits five minutes for its first player", async (context) => {
  const log = [];
  const { t, lobby } = await virtualParty(context, { setup: (room) => record(room, log) });
  const [kept, unused] = [await t.createRoom(Party, {}, { public: true }), await t.createRoom(Party)];
  await t.advance(299_000);
  assert.deepEqual(await lobby.list(), [{ code: kept, players: 0, seats: 50, meta: {} }]);
  const ada = await lobby.match();
  assert.equal(ada.code, kept);
  await t.advance(1000);
  await assert.rejects(lobby.join(unused), { code: "NO_SUCH_ROOM" });
  await ada.leave();
  assert.deepEqual(log, ["join 1", "close", "leave 1", "close"]);
});

test("admit gets a fresh ticket each time, and what it gives is the identity", async (context) => {
  const [visitors, identities] = [[], []];
  const admit = async ({ ticket, kind, code }) => {
    visitors.push([ticket, kind, code]);
    if (ticket === "3") throw new Refusal("BANNED", "until Monday");
    if (ticket === "4") throw new Error("the database is down");
    return ticket < "3" && { id: BigInt(ticket), since: new Date(0) };
  };
  const setup = (room) => room.on("join", ({ identity }) => identities.push(identity));
  const { t, errors } = await virtualParty(context, { setup }, { admit });
  let tickets = 0;
  const lobby = t.lobby(Party, { auth: async () => `${++tickets}` });
  const { code } = await lobby.create();
  await lobby.join(code);
  assert.deepEqual(visitors, [
    ["1", "party", undefined],
    ["2", "party", code],
  ]);
  assert.deepEqual(
    identities,
    [1n, 2n].map((id) => ({ id, since: new Date(0) })),
  );

  await assert.rejects(lobby.join(code), { code: "FORBIDDEN", serverCode: "BANNED", message: "until Monday" });
  await assert.rejects(
    lobby.join(code),
    (error) => error.code === "UPSTREAM_FAILED" && !/database/.test(error.message),
  );
  assert.match(errors.pop().message, /admit failed: .*database/);
  await assert.rejects(lobby.list(), { code: "FORBIDDEN" });
});

test("a tab with another declaration is refused, and so is one of an unknown game", async (context) => {
  const { t, lobby } = await virtualParty(context, { setup: chat });
  const { code } = await lobby.create();
  const { declaration } = Party;
  const changed = protocol("party", { ...declaration, toRoom: { ...declaration.toRoom, play: { card: int(0, 9) } } });
  for (const call of [(it) => it.join(code), (it) => it.create(), (it) => it.match(), (it) => it.list()]) {
    await assert.rejects(call(t.lobby(changed)), { code: "OUTDATED" });
  }
  await t.lobby(protocol("party", declaration)).join(code);
  await assert.rejects(t.lobby(protocol("chess", {})).create(), { code: "BAD_ROOM" });
});

test("a mistake in a call rejects, and names itself", async (context) => {
  const { t, lobby } = await virtualParty(context);
  await assert.rejects(lobby.create({ name: "far too long" }), { code: "OUT_OF_RANGE", message: /join\.name/ });
  await assert.rejects(lobby.create({}, { options: { rounds: 10 } }), {
    code: "OUT_OF_RANGE",
    message: /options\.rounds/,
  });
  await assert.rejects(lobby.create({}, { rounds: 1 }), { code: "BAD_OPTION", message: /rounds/ });
  await assert.rejects(lobby.match({}, { where: { mood: 1 } }), { code: "BAD_ARGUMENT", message: /mood/ });
  await assert.rejects(lobby.join(undefined), { code: "BAD_ARGUMENT" });
  await assert.rejects(lobby.join("x".repeat(9000)), { code: "PACKET_TOO_LARGE" });
  await assert.rejects(t.lobby(Party, { auth: () => ({}) }).create(), { code: "BAD_OPTION" });
  await assert.rejects(t.lobby(Party, { auth: () => "x".repeat(8193) }).create(), { code: "PACKET_TOO_LARGE" });
  await t.lobby(Party, { auth: () => "x".repeat(8192) }).create({ name: "🎲".repeat(8) });
  assert.throws(() => t.lobby(Party, { resume: false }), { code: "BAD_OPTION" });
});
