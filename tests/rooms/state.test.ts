// What a page has of the state, and when.
import assert from "node:assert/strict";
import { test } from "node:test";
import { angle, array, enumOf, fixed, int, map, optional, protocol, string } from "tickwire/protocol";
import { Lobby } from "tickwire/rooms";
import { defineRoom, Refusal, Server } from "tickwire/server";
import { collect, ending, eventually } from "./support/party.ts";
import { sharedRoom, states } from "./support/shared.ts";

const Game = protocol("game", {
  toRoom: { add: { n: "u8" }, aim: { at: angle(8), far: fixed(0.1) } },
  replies: { aim: { at: angle(8), far: fixed(0.1) } },
  toPlayer: { count: { n: "u32" } },
  state: {
    count: "u32",
    turn: optional("u32"),
    log: array({ text: "string" }),
    things: map("u32", { x: fixed(0.1), hp: "u8", bag: map("string", { n: "u8" }) }),
  },
});
const thing = (x = 0) => ({ x, hp: 100, bag: new Map() });
const create = () => ({ count: 0, log: [], things: new Map([[1, thing()]]), deck: ["secret"] });
const counting = (room) => room.handle("add", (_, { n }) => room.broadcast("count", { n: (room.state.count += n) }));

test("a join resolves with the declared members, as its handler left them", async (context) => {
  const setup = (room) => room.on("join", async (player) => room.state.log.push({ text: `${await player.id}`, ip: 1 }));
  const { ada, lobby } = await sharedRoom(context, Game, { create, setup }, { latency: 30 });
  assert.deepEqual(ada.state, { count: 0, turn: undefined, log: [{ text: "1" }], things: new Map([[1, thing()]]) });
  assert.deepEqual((await lobby.join(ada.code)).state.log, [{ text: "1" }, { text: "2" }]);
});

test("a refused join is sent no state", async (context) => {
  const setup = (room) => room.on("join", ({ id }) => assert.ok(id === 1, new Refusal("NO")));
  const { t, ada, state } = await sharedRoom(context, Game, { create, setup });
  state.log.push({ text: "x".repeat(5000) });
  const client = context.mock.method(Object.getPrototypeOf(ada.mirror), "apply");
  await t.advance(250);
  await assert.rejects(t.lobby(Game).join(ada.code), { serverCode: "NO" });
  assert.equal(client.mock.callCount(), 1);
});

test("nothing is sent for what is equal by value, or changes by less than its step", async (context) => {
  const { t, ada, room, state } = await sharedRoom(context, Game, { create });
  const [seen, before] = [states(ada), ada.client.stats.received.bytes];
  state.things = new Map([[1, thing(0.04)]]);
  room.state = { ...state, log: [], turn: null, deck: [] };
  await t.advance(5000);
  assert.deepEqual([seen, ada.client.stats.received.bytes], [[], before]);
});

test("what changed is new, and the rest keeps its identity wherever it moves", async (context) => {
  const { t, ada, state } = await sharedRoom(context, Game, { create });
  state.log.push({ text: "a" }, { text: "b" }, { text: "c" });
  state.things.set(2, thing(2)).set(3, thing(3));
  for (const name of ["rope", "lamp", "key"]) state.things.get(3).bag.set(name, { n: name.length });
  await t.advance(250);
  const [old, copy] = [ada.state, structuredClone(ada.state)];

  state.log = [...state.log.slice(1), { text: "d" }];
  state.things = new Map([...state.things].reverse());
  state.things.get(3).bag.delete("rope");
  await t.advance(250);
  const { log, things } = ada.state;
  assert.deepEqual([old, [...things.keys()]], [copy, [3, 2, 1]]);
  assert.ok(log[0] === old.log[1] && log[1] === old.log[2]);
  assert.ok(things.get(1) === old.things.get(1) && things.get(3) !== old.things.get(3));
  assert.equal(things.get(3).bag.get("lamp"), old.things.get(3).bag.get("lamp"));

  state.count++;
  await t.advance(250);
  assert.ok(ada.state.count === 1 && ada.state.things === things && ada.state.log === log);
});

test("watch tells once of each addition, change and removal", async (context) => {
  const { t, ada, state } = await sharedRoom(context, Game, { create });
  const calls = [];
  const logged = context.mock.method(console, "error", () => undefined);
  ada.watch("things", { add: () => assert.fail("a broken sprite") });
  const stop = ada.watch("things", {
    add: ({ x }, key) => calls.push(`add ${key} ${x}`),
    change: ({ x }, key, previous) => calls.push(`change ${key} ${previous.x} ${x}`),
    remove: ({ x }, key) => calls.push(`remove ${key} ${x}`),
  });
  const steps = [
    () => state.things.set(2, thing(0.3)),
    () => (state.things.get(1).x = 5),
    () => (state.things = new Map([...state.things].reverse())),
    () => state.things.delete(2),
    () => [stop(), state.things.clear()],
  ];
  for (const step of steps) await t.advance(step() && 250);
  assert.deepEqual(calls, ["add 1 0", "add 2 0.3", "change 1 0 5", "remove 2 0.3"]);
  assert.equal(logged.mock.callCount(), 2);
  assert.throws(() => ada.watch("log", { add: Boolean }), { code: "BAD_ARGUMENT" });
  assert.throws(() => ada.watch("things", { onAdd: Boolean }), { code: "BAD_ARGUMENT" });
});

for (const [hz, wait] of [
  [0, 0],
  [1, 50],
  [50, 20],
]) {
  test(`at ${hz} Hz a message follows the state changed ahead of it, within ${wait} ms`, async (context) => {
    const setup = (room) => [counting(room), hz && room.tick({ hz }, () => undefined)];
    const { t, ada } = await sharedRoom(context, Game, { create, setup });
    const seen = [];
    ada.handle("count", ({ n }) => seen.push([n, ada.state.count]));
    for (const n of [1, 2]) {
      const start = t.now();
      await ada.request("add", { n });
      assert.ok(t.now() - start <= wait, `${t.now() - start} ms`);
    }
    assert.deepEqual(seen, [
      [1, 1],
      [3, 3],
    ]);
  });
}

test("a ticking room sends once a tick", async (context) => {
  const setup = (room) => [counting(room), room.tick({ hz: 20 }, () => room.state.count++)];
  const { t, ada } = await sharedRoom(context, Game, { create, setup });
  const seen = states(ada);
  for (let i = 0; i < 100; i++) await t.advance(ada.send("add", { n: 1 }) && 10);
  assert.equal(seen.length, 20);
});

test("all get the state that the room closed with, whatever their leaving does to it", async (context) => {
  const setup = (room) => {
    room.on("leave", () => room.state.things.clear());
    room.handle("add", () => [room.close(), (room.state.count = 7)]);
  };
  const { t, ada, lobby } = await sharedRoom(context, Game, { create, setup });
  const bob = await lobby.join(ada.code);
  ada.send("add", { n: 0 });
  await t.advance(10);
  for (const { client, state } of [ada, bob])
    assert.deepEqual([client.state, state.count, state.things.size], ["closed", 7, 1]);
});

test("an absent player gets a second of updates, then one, and every message after its state", async (context) => {
  const setup = (room) => room.tick({ hz: 20 }, () => room.broadcast("count", { n: ++room.state.count }));
  const { t, ada, lobby } = await sharedRoom(context, Game, { create, setup }, { latency: 20 });
  const bob = await lobby.join(ada.code);
  const [counts, early] = [[], []];
  ada.handle("count", ({ n }) => (n > ada.state.count ? early : counts).push(n));
  const [hers, his] = [states(ada), states(bob)];
  t.cut(ada, 10_000);
  await t.until(() => ada.state.count > 200);
  assert.ok(hers.length <= 28 && his.length >= 200, `${hers.length}, ${his.length}`);
  await t.advance(100);
  assert.deepEqual(
    [early, counts],
    [[], Array.from({ length: ada.state.count - counts[0] + 1 }, (_, i) => counts[0] + i)],
  );
  assert.equal(ada.state.count, bob.state.count);
});

test("an idle hour takes few steps", async (context) => {
  let looks = 0;
  const { t } = await sharedRoom(context, Game, { create, visible: { count: () => ++looks > 0 } });
  await t.advance(3_600_000);
  assert.ok(looks < 20, `${looks}`);
});

test("fixed and angle round in messages too", async (context) => {
  const { ada } = await sharedRoom(context, Game, { create, setup: (room) => room.handle("aim", (_, aim) => aim) });
  assert.deepEqual(await ada.request("aim", { at: 3.5 * Math.PI, far: -0.31 }), { at: -Math.PI / 2, far: -0.3 });
  await assert.rejects(ada.request("aim", { at: NaN, far: 0 }), { code: "OUT_OF_RANGE" });
  for (const bad of [() => fixed(0), () => fixed(NaN), () => angle(0), () => angle(33)]) assert.throws(bad);
});

// prettier-ignore
const MISFITS = [
  ["u8", 1, 300], ["u8", 1, 1.5], ["i8", 1, "1"], ["f32", 1, NaN], ["f32", 1, 1e40], ["f64", 1, undefined],
  ["bool", true, 1], ["u64", 1n, -1n], ["i64", 1n, 1], ["string", "", null], ["bytes", new Uint8Array(), [1]],
  [fixed(1), 1, Infinity], [fixed(1), 1, 1e17], [angle(8), 1, NaN], [int(1, 9), 1, 0], [string(2), "", "abc"],
  [enumOf("a"), "a", "b"], [array("u8", 1), [], [1, 2]], [array("u8"), [], new Set()], [array("u8"), [], Array(1)],
  [map("u32", "u8"), new Map(), {}], [map("u32", "u8"), new Map(), new Map([["1", 1]])],
  [map("string", "u8"), new Map(), new Map([["\ud800", 1]])], [{ a: "u8" }, { a: 1 }, null],
];

test("a value that does not fit fails the room, with its path in the log", async (context) => {
  for (const [type, good, bad] of MISFITS) {
    const Strict = protocol("strict", { state: { all: map("string", { list: array(type) }) } });
    const create = () => ({ all: new Map([["k", { list: [good, good] }]]) });
    const { t, ada, state, errors } = await sharedRoom(context, Strict, { create });
    const [end, before] = [ending(ada), ada.state];
    state.all.get("k").list[1] = bad;
    await t.advance(250);
    assert.deepEqual([end.error?.code, ada.state], ["ROOM_FAILED", before]);
    assert.match(errors.pop().message, /state\.all\.get\("k"\)\.list\[1\]/);
  }
});

test("a state that is wrong from the start, or after a join, rejects that join", async (context) => {
  const spoil = (room) => room.on("join", () => (room.state.count = -1));
  for (const options of [{ create: () => undefined }, { create: () => ({}) }, { create, setup: spoil }]) {
    const onError = context.mock.fn();
    await assert.rejects(sharedRoom(context, Game, options, { onError }), { code: "ROOM_FAILED" });
    assert.match(onError.mock.calls[0].arguments[0].message, /: state[.:]/);
  }
  assert.throws(() => defineRoom(Game, { setup: counting }), { code: "BAD_OPTION", message: /needs create/ });
});

test("a first state of megabytes arrives over a real socket, and a change from outside follows", async (context) => {
  const text = (i) => `${i}`.repeat(20);
  const state = { ...create(), log: Array.from({ length: 60_000 }, (_, i) => ({ text: text(i) })) };
  const rooms = [defineRoom(Game, { create: () => state, setup: counting })];
  const server = new Server({ store: false, rooms, limits: { maxQueued: 1 << 20 } });
  context.after(() => server.close());
  const lobby = new Lobby(Game, { url: `ws://127.0.0.1:${(await server.listen(0, "127.0.0.1")).port}` });
  const ada = await lobby.create();
  const counts = collect(ada, "count");
  const [bob] = await Promise.all([lobby.join(ada.code), ada.request("add", { n: 1 })]);
  assert.ok(bob.client.stats.received.bytes > 5e6);
  assert.deepEqual([bob.state.log, counts], [state.log, [{ n: 1 }]]);
  state.log[30_000].text = "changed";
  await eventually(() => bob.state.log[30_000].text === "changed");
});

test("those who join a large state while it changes get each message after its state", async (context) => {
  const large = () => ({ ...create(), log: Array.from({ length: 5000 }, (_, i) => ({ text: `line ${i}` })) });
  const setup = (room) => room.tick({ hz: 100 }, () => room.broadcast("count", { n: ++room.state.count }));
  const { t, ada, lobby, state } = await sharedRoom(context, Game, { create: large, setup }, { latency: 20 });
  const [players, early] = [await Promise.all([1, 2, 3].map(() => lobby.join(ada.code))), []];
  for (const player of players) player.handle("count", ({ n }) => n > player.state.count && early.push(n));
  await t.advance(100);
  for (const player of players)
    assert.deepEqual([player.state.log, player.state.count, early], [state.log, ada.state.count, []]);
});

test("a page that flushes by hand, and has nothing to send, is still sent the state", async (context) => {
  const setup = (room) => room.tick({ hz: 20 }, () => room.state.count++);
  const { t, ada } = await sharedRoom(context, Game, { create, setup });
  const bob = await t.lobby(Game, { flush: "manual" }).join(ada.code);
  await t.advance(5000);
  assert.equal(bob.state.count, ada.state.count);
});
