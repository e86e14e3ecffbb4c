import assert from "node:assert/strict";
import { test } from "node:test";
import { array, fixed, map, optional, protocol } from "tickwire/protocol";
import { defineRoom, near } from "tickwire/server";
import { sharedRoom, states } from "./support/shared.ts";

const Game = protocol("game", {
  state: {
    word: optional("string"),
    hands: map("u32", array("u8")),
    things: map("u32", { x: fixed(1), y: fixed(1), hp: "u16" }),
  },
});
const at = (x, y = 0) => ({ x, y, hp: 0 });
const create = () => ({
  word: "owl",
  hands: new Map([
    [1, [1]],
    [2, [2]],
  ]),
  things: new Map([[1, at(0)]]),
  drawer: 1,
});
const around = near({ radius: 100, from: (player, state) => state.things.get(player.id) });

test("a function decides for a member or for each entry, and may change its mind", async (context) => {
  const visible = {
    word: (player, state) => player.id === state.drawer,
    hands: (player, key, hand, state) => key === player.id || (player.isSpectator && hand.length > state.drawer),
  };
  const { t, ada, lobby, state } = await sharedRoom(context, Game, { create, visible, spectators: 1 });
  const all = [ada, await lobby.join(ada.code), await lobby.spectate(ada.code)];
  const seen = () => all.map(({ state }) => [state.word, ...state.hands.keys()]);
  assert.deepEqual(seen(), [["owl", 1], [undefined, 2], [undefined]]);
  state.drawer = 2;
  state.hands.set(1, [1, 2, 3]);
  await t.advance(250);
  assert.deepEqual(seen(), [
    [undefined, 1],
    ["owl", 2],
    [undefined, 1],
  ]);
});

test("a change to what is hidden sends not a byte", async (context) => {
  const visible = { word: () => false, hands: (player, key) => key === player.id, things: around };
  const { t, ada, state } = await sharedRoom(context, Game, { create, visible });
  const before = ada.client.stats.received.bytes;
  state.word = "cat";
  state.hands.set(3, [3]).delete(2);
  state.things.set(2, at(101));
  await t.advance(1000);
  assert.equal(ada.client.stats.received.bytes, before);
});

test("near follows the player, keeps a thing a tenth beyond the radius, and hides all from nowhere", async (context) => {
  const { t, ada, state } = await sharedRoom(context, Game, { create, visible: { things: around } });
  state.things.set(2, at(60, 80)).set(3, at(-1e12));
  for (const [x, keys] of [
    [0, [1, 2]],
    [-10, [1, 2]],
    [-20, [1]],
    [-10, [1]],
    [-1e12, [1, 3]],
  ]) {
    state.things.get(1).x = x;
    await t.advance(250);
    assert.deepEqual([...ada.state.things.keys()], keys, `at ${x}`);
  }
  state.things.delete(1);
  await t.advance(250);
  assert.equal(ada.state.things.size, 0);
});

test("near can be one condition of a function", async (context) => {
  const things = (player, key, thing, state) => around(player, key, thing, state) && thing.hp === 0;
  const { t, ada, state } = await sharedRoom(context, Game, { create, visible: { things } });
  state.things
    .set(2, at(100))
    .set(3, at(101))
    .set(4, { ...at(1), hp: 1 });
  await t.advance(250);
  assert.deepEqual([...ada.state.things.keys()], [1, 2]);
});

test("a rule that throws, or gives anything but a boolean, hides and is logged once", async (context) => {
  const fail = () => assert.fail();
  const from = (from) => near({ radius: 100, from });
  const rules = [
    fail,
    () => "yes",
    async () => true,
    async () => fail(),
    from(fail),
    from(async () => fail()),
    from(() => ({ x: 0 })),
  ];
  for (const things of rules) {
    const { t, ada, errors } = await sharedRoom(context, Game, { create, visible: { things } });
    await t.advance(1000);
    assert.deepEqual([ada.state.things.size, ada.state.word, errors.length], [0, "owl", 1]);
    assert.match(errors.pop().message, /visible\.things/);
  }
});

test("a rule that would hide nothing throws at the start", () => {
  const hide = () => false;
  const mistakes = [
    { hand: hide },
    { drawer: hide },
    { hands: undefined },
    { hands: false },
    { hands: around },
    hide,
    null,
  ];
  for (const visible of [...mistakes, new Map([["hands", hide]]), { things: { radius: 1, from: hide } }]) {
    assert.throws(() => defineRoom(Game, { create, setup: hide, visible }), { code: "BAD_OPTION" });
  }
  for (const radius of [0, NaN, Infinity, "1"])
    assert.throws(() => near({ radius, from: hide }), { code: "BAD_OPTION" });
});

test("a budget spreads a large change over time, nearest first, with no further change needed", async (context) => {
  const { t, ada, state } = await sharedRoom(context, Game, { create, visible: { things: around }, stateBudget: 500 });
  for (let id = 2; id <= 400; id++) state.things.set(id, { x: 100 - (id >> 2), y: 0, hp: id * 97 });
  const [seen, start] = [states(ada), t.now()];
  await t.until(() => ada.state.things.size === 400);
  assert.ok(seen[0].things.has(400) && !seen[0].things.has(2));
  assert.ok(t.now() - start > 1000, `${t.now() - start} ms`);
  state.things.clear();
  await t.advance(250);
  assert.equal(ada.state.things.size, 0);
});

test("a hidden entry that overtakes a visible one in a sorted map sends not a byte", async (context) => {
  const { t, ada, state } = await sharedRoom(context, Game, { create, visible: { hands: (_, key) => key === 1 } });
  const before = ada.client.stats.received.bytes;
  state.hands = new Map([...state.hands].reverse());
  await t.advance(1000);
  assert.equal(ada.client.stats.received.bytes, before);
});

test("a rule may change its mind by the clock alone", async (context) => {
  let room;
  const options = { create, setup: (made) => (room = made), visible: { word: () => room.now() > 1000 } };
  const { t, ada } = await sharedRoom(context, Game, options);
  await t.until(() => ada.state.word === "owl", 1300);
});

test("a rule about entries is refused for what is no map", () => {
  const Maybe = protocol("maybe", { state: { hands: optional(map("u32", "u8")), list: array("u8") } });
  for (const visible of [{ hands: (_, key) => key !== 2 }, { list: (_, key, value) => key !== value }]) {
    assert.throws(() => defineRoom(Maybe, { create, setup: create, visible }), { code: "BAD_OPTION" });
  }
});
