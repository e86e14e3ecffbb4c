// Inputs, prediction, interpolation and rewind, in virtual time.
import assert from "node:assert/strict";
import { test } from "node:test";
import { angle, enumOf, fixed, int, map, protocol } from "tickwire/protocol";
import { near } from "tickwire/server";
import { ending } from "./support/party.ts";
import { sharedRoom } from "./support/shared.ts";

const Game = protocol("game", {
  input: { dx: int(-1, 1), turn: fixed(0.25) },
  toRoom: { shoot: {}, wait: {} },
  state: {
    things: map("u32", {
      x: fixed(1 / 16),
      y: fixed(1 / 16),
      heading: angle(8),
      gear: enumOf("low", "high"),
      isOdd: "bool",
    }),
  },
});
const at = (x, y = 0) => ({ x, y, heading: 0, gear: "low", isOdd: false });
const step = (thing, { dx, turn }) => ({
  ...thing,
  x: thing.x + dx * (thing.gear === "high" ? 1.237 : 0.711),
  heading: thing.heading + turn / 7,
  gear: thing.x > 50 ? "high" : "low",
  isOdd: !thing.isOdd,
});

/** Each player has a thing, which their inputs move. `more` adds to the setup. */
async function arena(context, { more, tick, hz = 20, latency = 75, ...options } = {}) {
  const ran = [];
  const setup = (room) => {
    const { things } = room.state;
    room.on("join", ({ id }) => things.set(id, at(0.01)));
    room.inputs({ hz: 60 }, ({ id }, input) => {
      ran.push(input);
      if (things.has(id)) things.set(id, step(things.get(id), input));
    });
    room.tick({ hz }, (millis) => tick?.(things, millis, room));
    more?.(room, ran);
  };
  const game = await sharedRoom(
    context,
    Game,
    { create: () => ({ things: new Map() }), setup, ...options },
    { latency },
  );
  const keys = { dx: 1, turn: 0.3 };
  const fly = () => game.ada.predict("things", 1, { step, read: () => keys });
  /** What `sample` gives in each frame. */
  async function frames(millis, sample, frame = 7) {
    const drawn = [];
    for (let time = 0; time < millis; time += frame) drawn.push(await game.t.advance(frame).then(sample));
    return drawn;
  }
  return { ...game, things: game.state.things, ran, keys, fly, frames };
}

const stepsOf = (xs) => xs.slice(1).map((x, index) => x - xs[index]);

for (const frame of [7, 33, 500]) {
  test(`with a frame of ${frame} ms, inputs go at the room's rate and need no correction`, async (context) => {
    const { t, things, ran, keys, fly, frames } = await arena(context);
    const me = fly();
    const xs = await frames(4000, () => me.sample().x, frame);
    // The first step is drawn at once, since a rate takes two.
    assert.ok(stepsOf(xs.slice(2)).every((step) => step > 0));
    Object.assign(keys, { dx: 0, turn: 0 });
    await frames(1000, () => me.sample());
    me.stop();
    await t.advance(1000);
    assert.ok(Math.abs(ran.length - 300) < 5, `${ran.length}`);
    assert.deepEqual([me.corrections, me.sample(), ran[0]], [0, things.get(1), { dx: 1, turn: 0.25 }]);
  });
}

test("a knock-back fades in, a teleport jumps, and a thing may go and come back", async (context) => {
  const { room, things, keys, fly, frames } = await arena(context);
  keys.dx = 0;
  const me = fly();
  const xs = () => frames(600, () => me.sample()?.x);
  await xs();
  things.get(1).x = 40;
  const fading = await xs();
  assert.ok(fading.at(-1) === 40 && stepsOf(fading).every((step) => step > -1e-9 && step < 4));
  things.get(1).x = 900;
  room.teleport("things", 1);
  assert.deepEqual([...new Set(await xs())], [40, 900]);
  things.delete(1);
  assert.deepEqual([...new Set(await xs())], [900, undefined]);
  things.set(1, at(5));
  assert.deepEqual([[...new Set(await xs())], me.corrections], [[undefined, 5], 1]);
});

test("after an outage the old inputs are dropped, and the thing is corrected", async (context) => {
  const { t, ada, things, ran, keys, fly } = await arena(context);
  const me = fly();
  await t.advance(1000);
  t.cut(ada, 5000);
  await t.until(() => ada.client.state === "open" && ran.length > 100);
  await t.advance(2000);
  Object.assign(keys, { dx: 0, turn: 0 });
  await t.advance(1500);
  assert.ok(me.corrections > 0 && ran.length < 340, `${ran.length}`);
  assert.equal(me.sample().x, things.get(1).x);
});

test("a message runs right after the inputs before it, which go on while it awaits", async (context) => {
  const [counts, gate] = [[], Promise.withResolvers()];
  const more = (room, ran) => {
    room.handle("shoot", () => counts.push(ran.length));
    room.handle("wait", () => gate.promise);
  };
  const { t, ada, ran } = await arena(context, { more });
  let made = 0;
  const read = () => {
    if (made++ % 10 === 0) ada.send("shoot");
    return { dx: 0, turn: 0 };
  };
  ada.predict("things", 1, { step, read });
  await t.until(() => counts.length === 4);
  assert.deepEqual(counts, [0, 10, 20, 30]);
  ada.send("wait");
  await t.until(() => ran.length > 100);
  assert.equal(counts.length, 4);
  gate.resolve();
});

test("a throw from inputs drops that player alone", async (context) => {
  const { t, ada, lobby, things, errors, fly } = await arena(context);
  const [bob, end] = [await lobby.join(ada.code), ending(ada)];
  things.has = () => assert.fail("broken");
  fly();
  await t.advance(1000);
  assert.deepEqual([end.error.code, bob.client.state], ["KICKED", "open"]);
  assert.match(errors.pop().message, /inputs .*broken/);
});

test("a player is told no exact value of what they cannot see", async (context) => {
  const { t, ada, things } = await arena(context, { visible: { things: (player, key) => key === player.id } });
  things.set(9, at(1));
  const spy = ada.predict("things", 9, { step, read: () => ({ dx: 0, turn: 0 }) });
  await t.advance(1000);
  assert.equal(spy.sample(), undefined);
});

test("mistakes are refused by name", async (context) => {
  const { t, ada, lobby, room } = await arena(context, { spectators: 1 });
  const [options, eve] = [{ step, read: () => ({ dx: 2, turn: 0 }) }, await lobby.spectate(ada.code)];
  for (const mistake of [
    () => ada.predict("thing", 1, options),
    () => ada.predict("things", "1", options),
    () => eve.predict("things", 1, options),
    () => ada.interpolate("thing"),
    () => room.teleport("thing", 1),
    () => room.seenBy(room.players.get(1), "things"),
  ]) {
    assert.throws(mistake, { code: "BAD_ARGUMENT" });
  }
  assert.throws(() => ada.predict("things", 1, { step }), { code: "BAD_OPTION" });
  assert.throws(() => room.inputs({ hz: 30 }, step), { code: "ALREADY_REGISTERED" });
  assert.throws(() => ada.predict("things", 1, options).sample(), { code: "OUT_OF_RANGE", message: /dx/ });
  const me = ada.predict("things", 1, { step: (thing) => ({ ...thing, x: NaN }), read: () => ({ dx: 0, turn: 0 }) });
  assert.throws(() => me.sample(), { code: "BAD_ARGUMENT", message: /x is NaN/ });
  me.stop();
  await t.advance(500);
});

test("things appear, move, rest, jump and vanish at their times", async (context) => {
  // Thing 7 is a clock, by which the others' times are read.
  let ticks = -1e9;
  const tick = (things, _, room) => {
    things.set(7, at(++ticks));
    if (ticks === 10) things.set(8, at(0));
    if ((ticks > 12 && ticks <= 16) || (ticks > 30 && ticks <= 32)) things.get(8).x += 10;
    if (ticks === 36) [things.delete(8), things.set(8, at(500)), room.teleport("things", 8)].join();
    if (ticks === 40) things.delete(8);
  };
  const { t, ada, frames } = await arena(context, { tick });
  const others = ada.interpolate("things");
  ticks = -10;
  await t.advance(500);
  const ramp = (time, from, to) => 10 * (Math.min(Math.max(time, from), to) - from);
  for (const drawn of await frames(2500, () => others.sample())) {
    const time = drawn.get(7).x;
    const x = time < 10 || time >= 40 ? undefined : time >= 36 ? 500 : ramp(time, 12, 16) + ramp(time, 30, 32);
    assert.equal(drawn.get(8)?.x.toFixed(6), x?.toFixed(6), `at ${time}`);
  }
});

test("where nothing else is sent, a thing that rested starts on time and does not overshoot", async (context) => {
  let left = 0;
  const { t, ada, frames } = await arena(context, { tick: (things) => left > 0 && left-- && (things.get(1).x += 50) });
  const others = ada.interpolate("things");
  for (const end of [200, 400]) {
    await t.advance(3000);
    left = 4;
    const xs = await frames(800, () => others.sample().get(1).x, 10);
    const moves = stepsOf(xs).filter((step) => step !== 0);
    assert.ok(moves.length <= 21 && moves.every((step) => step > 0 && step < 10.01), `${moves}`);
    assert.equal(xs.at(-1), end);
  }
});

/** Many things circle, and some come and go. */
function circle(things, _, room) {
  for (let id = 10; id < 40; id++) {
    const turn = room.now() / 300 + id;
    if (id % 10 === Math.floor(room.now() / 150) % 10) things.delete(id);
    else things.set(id, { ...at(id * 5 * Math.cos(turn), id * 5 * Math.sin(turn)), heading: turn });
  }
}

for (const [name, things] of Object.entries({
  function: (_, key) => key % 3 > 0,
  near: near({ radius: 100, from: () => ({ x: 0, y: 0 }) }),
})) {
  test(`seenBy gives what the player drew, with ${name} as the rule`, async (context) => {
    const seen = [];
    const more = (room) => room.handle("shoot", (player) => seen.push(room.seenBy(player, "things")));
    const game = await arena(context, { more, tick: circle, visible: { things } });
    game.keys.dx = 0;
    const [me, others] = [game.fly(), game.ada.interpolate("things")];
    await game.frames(500, () => me.sample());
    const shoot = () => [others.sample(), me.sample(), game.ada.send("shoot")][0];
    const drawn = await game.frames(2000, shoot, 37);
    await game.t.advance(500);

    drawn.forEach((things, shot) => {
      assert.ok(things.size > 5 && !things.has(1) && seen[shot].has(1));
      for (const [key, { x, y, heading }] of things) {
        const rewound = seen[shot].get(key);
        assert.ok(Math.hypot(rewound.x - x, rewound.y - y) < 0.1 && Math.cos(rewound.heading - heading) > 0.999);
      }
      for (const [key, { x, y }] of seen[shot])
        assert.ok(things.has(key) || key === 1 || (name === "near" && Math.hypot(x, y) > 99 && key < 23));
    });
  });
}

test("a claim is held to the window, and seenBy throws after an await", async (context) => {
  const ages = [];
  const more = (room) => {
    room.handle("shoot", async (player) => {
      ages.push(room.now() - room.seenBy(player, "things").get(7).x);
      await undefined;
      assert.throws(() => room.seenBy(player, "things"), { code: "BAD_ARGUMENT" });
    });
  };
  const { t, ada } = await arena(context, { more, tick: (things, _, room) => things.set(7, at(room.now())) });
  await ada.request("shoot");
  ada.interpolate("things").sample();
  await t.advance(5000);
  await ada.request("shoot");
  assert.ok(ages[0] <= 50 && Math.abs(ages[1] - 500) < 1, `${ages}`);
});

for (const hz of [1, 4, 10]) {
  test(`with a tick of ${hz} Hz and messages in between, another player moves evenly, and as seenBy has it`, async (context) => {
    const seen = [];
    const more = (room) => room.handle("shoot", (player) => seen.push(room.seenBy(player, "things").get(1).x));
    const { t, ada, lobby, things, fly, frames } = await arena(context, { more, hz });
    const bob = await lobby.join(ada.code);
    things.get(1).x = 100;
    const [me, others] = [fly(), bob.interpolate("things")];
    await frames(3000, () => [me.sample(), others.sample()], 16);
    const xs = await frames(2000, () => [others.sample().get(1).x, me.sample(), void bob.request("shoot")][0], 16);
    await t.advance(500);
    assert.ok(
      stepsOf(xs).every((step) => step > 0.5 && step < 2.5),
      `${stepsOf(xs)}`,
    );
    assert.ok(xs.every((x, shot) => Math.abs(x - seen[shot]) < 0.05));
  });
}

test("a step may change its arguments, and a second predict carries on from the first", async (context) => {
  const { ada, fly, frames } = await arena(context);
  const first = fly();
  const before = (await frames(1000, () => first.sample().x)).at(-1);
  const rude = (thing, input) => [Object.assign(thing, step(thing, input)), (input.dx = 0.5)][0];
  const me = ada.predict("things", 1, { step: rude, read: () => ({ dx: 1, turn: 0 }) });
  const xs = await frames(1000, () => me.sample().x);
  assert.ok(me.corrections === 0 && stepsOf([before, ...xs]).every((step) => step > -1e-9));
});

test("a teleport waits for the entry's next change, and seenBy holds what leaves the view still", async (context) => {
  const seen = new Set();
  const more = (room) => room.handle("shoot", (player) => seen.add(room.seenBy(player, "things").get(1)?.x));
  const { t, ada, room, things, frames } = await arena(context, {
    more,
    visible: { things: (_, __, { x }) => x < 900 },
  });
  const others = ada.interpolate("things");
  things.get(1).x = 0;
  await t.advance(1000);
  room.teleport("things", 1);
  await t.advance(200);
  const drawn = [];
  for (const x of [500, 1000]) {
    things.get(1).x = x;
    drawn.push(...(await frames(500, () => [others.sample().get(1)?.x, ada.send("shoot")][0])));
  }
  await t.advance(200);
  for (const xs of [new Set(drawn), seen]) assert.deepEqual([...xs], [0, 500, undefined]);
});
