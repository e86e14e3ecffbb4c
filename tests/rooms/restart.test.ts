import assert from "node:assert/strict";
import { test } from "node:test";
import { int, map, protocol } from "tickwire/protocol";
import { defineRoom } from "tickwire/server";
import { testServer } from "tickwire/testing";
import { declaration, defineTally, events, Tally, upTo, virtualTally } from "./support/tally.ts";

test("a deploy keeps a room's state, seats, lock, meta, timers, clock and random numbers", async (context) => {
  const [fired, timers] = [[], []];
  const setup = (room) => {
    const turn = room.timer("turn", (key) => fired.push([key, room.now()]));
    turn.start(99_000, "setup");
    room.meta.title = "new";
    timers.push([turn, room.isRestored, room.players.size]);
  };
  const [control, { t, ada, room, log }] = [await virtualTally(context), await virtualTally(context, { setup })];
  const seen = events(ada);
  const shared = { at: new Date(5), bytes: Uint8Array.of(1), big: 2n ** 70n, set: new Set(["a"]) };
  room().state.secret = { shared, again: shared };
  room().meta.title = "played";
  room().lock();
  timers[0][0].stop("setup");
  timers[0][0].start(10_000, 7);
  const draw = (room) => upTo(70).map(room.random);
  assert.deepEqual(draw(room()), draw(control.room()));
  await t.advance(4000);
  const { state } = ada;

  await t.restart({ downtime: 20_000 });
  assert.deepEqual([seen, log, timers[1].slice(1)], [["reconnecting"], ["suspend", "away 1", "back 1"], [true, 1]]);
  assert.deepEqual(
    [room().state.secret, room().meta.title, room().isLocked],
    [{ shared, again: shared }, "played", true],
  );
  assert.equal(room().state.secret.shared, room().state.secret.again);
  assert.deepEqual(draw(room()), draw(control.room()));
  assert.deepEqual([room().now(), ada.now(), ada.state], [4000, 4000, state]);
  await t.advance(100_000);
  assert.deepEqual(fired, [[7, 10_000]]);
  room().unlock();
  assert.equal((await t.lobby(Tally).match()).playerId, 2);
});

test("a room that the server made outlives a deploy, and one that has ended does not", async (context) => {
  const { t, ada } = await virtualTally(context);
  const code = await t.createRoom(Tally);
  await ada.request("save");
  await ada.leave();
  await t.restart();
  assert.equal((await t.lobby(Tally).join(code)).playerId, 1);
  await assert.rejects(t.lobby(Tally).join(ada.code), { code: "NO_SUCH_ROOM" });
});

test("beyond the grace time a deploy's players rejoin, and their requests are in doubt", async (context) => {
  const { t, ada, room } = await virtualTally(context, {}, { latency: 30 });
  const seen = events(ada);
  const request = ada.request("add", { n: 0 }).catch(({ code }) => code);
  await t.restart({ downtime: 3_600_000 });
  assert.deepEqual([seen, await request, room().state.total], [["reconnecting", "rejoin"], "OUTCOME_UNKNOWN", 0]);
});

test("after a change of protocol, an old tab is outdated and keeps its seat through the reload", async (context) => {
  const { t, ada, lobby } = await virtualTally(context);
  await ada.request("add", { n: 0 });
  const seen = events(ada);
  const Next = protocol("tally", { ...declaration, state: { ...declaration.state, level: "u8" } });
  const migrate = async (state, version) => ({ ...state, level: version + 6 });
  await t.restart({ rooms: [defineTally({ protocol: Next, version: 2, migrate })] });
  assert.deepEqual(seen, ["reconnecting", "close OUTDATED"]);
  await assert.rejects(lobby.rejoin(), { code: "OUTDATED" });
  const again = await t.reload(ada, Next);
  assert.deepEqual([again.playerId, again.state.total, again.state.level], [1, 1, 7]);
});

for (const [what, options, told, logged] of [
  ["has no migrate", { version: 3 }, /version 2, and the room 3 but no migrate/, /no migrate/],
  ["is older than the save", { version: 1 }, /version 2, and the room 1/, /version 2/],
  ["throws in migrate", { version: 3, migrate: () => assert.fail("secret") }, /migrate or setup failed; the/, /secret/],
  [
    "gets a state that does not fit",
    { version: 3, migrate: (state) => ({ ...state, total: -1 }) },
    /does not fit/,
    /state\.total/,
  ],
]) {
  test(`a room that ${what} is refused, and its save is kept`, async (context) => {
    const { t, ada, tally, errors } = await virtualTally(context, { version: 2 });
    await ada.request("add", { n: 0 });
    const seen = events(ada);
    await t.restart({ rooms: [defineTally(options)] });
    assert.deepEqual(seen, ["reconnecting", "close RESTORE_FAILED"]);
    await assert.rejects(t.reload(ada), { code: "RESTORE_FAILED", message: told });
    for (const message of errors.splice(0)) assert.match(message, logged);
    await t.advance(5000);
    await t.restart({ rooms: [tally] });
    assert.equal((await t.reload(ada)).state.total, 1);
  });
}

test("after a crash players are told that the game went back, to a checkpoint under a second old", async (context) => {
  const { t, ada, room } = await virtualTally(context);
  const seen = events(ada);
  await ada.request("add", { n: 0 });
  await t.advance(1000);
  const late = await t.lobby(Tally).join(ada.code);
  const lateSeen = events(late);
  await ada.request("add", { n: 1 });
  const shown = room().random();
  const request = ada.request("add", { n: 2 }).catch(({ code }) => code);
  await t.restart({ crash: true });
  assert.deepEqual(
    [seen, await request, lateSeen.at(-1)],
    [["reconnecting", "went back"], "OUTCOME_UNKNOWN", "close NO_SUCH_ROOM"],
  );
  assert.deepEqual([ada.state.total, room().state.added.get(1), room().players.size], [1, [0], 1]);
  assert.notEqual(room().random(), shown);

  room().state.total = 50;
  await room().save();
  await t.restart({ crash: true });
  assert.equal(ada.state.total, 50);
});

test("a deploy's sessions and waiting packets serve one restore alone", async (context) => {
  const { t, ada } = await virtualTally(context);
  const seen = events(ada);
  await t.restart();
  await ada.request("add", { n: 0 });
  await t.restart({ crash: true });
  assert.deepEqual([seen, ada.state.total], [["reconnecting", "went back"], 0]);
});

test("someone whose join was under way at the checkpoint leaves after a crash", async (context) => {
  const setup = (room) => room.on("join", ({ id }) => (id === 2 ? room.save().then(() => new Promise(() => {})) : 0));
  const { t, ada, log } = await virtualTally(context, { setup });
  const joining = assert.rejects(t.lobby(Tally).join(ada.code));
  await t.advance(100);
  await Promise.all([t.restart({ crash: true }), joining]);
  assert.deepEqual([[...ada.state.players.keys()], log.includes("leave 2 RESUME_FAILED")], [[1], true]);
});

test("work that called save() is saved again when it has finished", async (context) => {
  const setup = (room) => {
    const turn = room.timer("turn", async () => {
      await room.save();
      turn.start(60_000);
    });
    room.on("join", () => room.save());
    room.on("leave", () => ((room.state.paid = (room.state.paid ?? 0) + 1), room.save()));
    Object.assign(timers, { turn });
  };
  const timers = {};
  const { t, ada, room } = await virtualTally(context, { setup });
  for (const work of [async () => (await t.lobby(Tally).join(ada.code)).leave(), () => timers.turn.start(1)]) {
    await work();
    await t.advance(5);
    await t.restart({ crash: true });
  }
  assert.deepEqual([room().state.paid, [...room().players.keys()], timers.turn.remaining() > 0], [1, [1], true]);
});

test("a leave() that a crash swallowed still frees the seat, and a reloaded page hears that the game went back", async (context) => {
  const { t, ada, room } = await virtualTally(context, {}, { latency: 20 });
  const [bob, cy] = [await t.lobby(Tally).join(ada.code), await t.lobby(Tally).join(ada.code)];
  await room().save();
  cy.client.close();
  const [seen, leaving] = [events(bob), bob.leave()];
  await Promise.all([t.restart({ crash: true }), leaving]);
  assert.deepEqual(
    [seen, [...room().players.keys()]],
    [
      ["reconnecting", "close"],
      [1, 3],
    ],
  );
  const again = await t.reload(cy);
  const told = events(again);
  await t.advance();
  assert.deepEqual([[...told], events(await t.reload(again))], [["went back"], []]);
});

test("a deploy that cannot restore a room leaves its sessions for the one that can", async (context) => {
  const { t, ada, tally, errors } = await virtualTally(context);
  const bob = await t.lobby(Tally).join(ada.code);
  const seen = events(bob.handle("added", () => {}));
  t.cut(bob, 10_000);
  const reply = bob.request("add", { n: 0 });
  await t.restart({ rooms: [defineTally({ version: 2 })] });
  await t.restart({ rooms: [tally] });
  assert.deepEqual([await reply, seen, errors.splice(0).length > 0], [{ count: 1 }, ["reconnecting"], true]);
});

test("the clock of a room that only ticks is saved too, and a typed array has a buffer of its own", async (context) => {
  const { t, room } = await virtualTally(context, { setup: (room) => room.tick({ hz: 1 }, () => {}) });
  room().state.grids = [Int32Array.of(1, 2), Buffer.from("a"), Buffer.from("b")];
  await t.advance(60_000);
  await t.restart({ crash: true });
  assert.ok(room().now() > 58_000);
  assert.deepEqual(room().state.grids, [Int32Array.of(1, 2), Buffer.from("a"), Buffer.from("b")]);
  assert.equal(room().state.grids[0].buffer.byteLength, 8);
});

test("a room that fails goes back to its checkpoint three times, and then ends", async (context) => {
  const { t, ada, room, log, errors } = await virtualTally(context);
  const seen = events(ada);
  await ada.request("add", { n: 0 });
  await t.advance(1000);
  for (let i = 1; i <= 3; i++) {
    // The first leaves a state that must not be saved.
    if (i === 1) room().state.total = NaN;
    else ada.send("fail");
    await t.advance(5000);
    assert.deepEqual([seen.splice(0), ada.state.total, errors.splice(0).length], [["reconnecting", "went back"], 1, 1]);
  }
  ada.send("fail");
  await t.advance(5000);
  assert.deepEqual(
    [seen, log.slice(-2), errors.splice(0).length],
    [["close ROOM_FAILED"], ["leave 1 ROOM_FAILED", "close"], 1],
  );
  await assert.rejects(t.reload(ada), { code: "NO_SUCH_ROOM" });
});

for (const [value, message] of [
  [{ list: [1, () => 2] }, "state.extra.list[1] is a function"],
  [
    new Map([
      [
        "a",
        new (class Vector {
          x = 0;
        })(),
      ],
    ]),
    'state.extra["a"] is an instance of Vector',
  ],
  [{ pending: Promise.resolve() }, "state.extra.pending is an instance of Promise"],
  [((bytes) => [bytes, bytes.subarray(1)])(new Uint8Array(2)), "state.extra[1] is one of several views"],
  [new Proxy({}, {}), "state.extra is a Proxy"],
]) {
  test(`${message}: the first checkpoint says so once, and play goes on`, async (context) => {
    const { t, ada, room, errors } = await virtualTally(context);
    room().state.extra = value;
    await t.advance(1000);
    assert.equal(errors.length, 1);
    await assert.rejects(room().save(), { code: "SAVE_FAILED" });
    await ada.request("add", { n: 0 });
    assert.deepEqual(
      errors.splice(0).map((it) => it.includes(message)),
      [true],
    );
  });
}

test("a running timer that setup does not make is reported at the restore", async (context) => {
  const { t, room, errors } = await virtualTally(context);
  room()
    .timer("late", () => {})
    .start(9000);
  await t.restart();
  assert.match(errors.pop(), /timer "late".*setup does not make it/);
});

test("with no store a shutdown closes the rooms, kept seats too, and save says why it cannot", async (context) => {
  const { t, ada, room, log } = await virtualTally(context, {}, { store: false });
  await assert.rejects(room().save(), { code: "SAVE_FAILED", message: /no store/ });
  (await t.lobby(Tally).join(ada.code)).client.close();
  const seen = events(ada);
  await t.advance();
  await t.restart();
  assert.deepEqual(
    [seen, log.toSorted()],
    [["close SHUTTING_DOWN"], ["away 2", "close", "leave 1 SHUTTING_DOWN", "leave 2 SHUTTING_DOWN"]],
  );
});

for (const [what, disturb] of [
  ["a deploy", (t) => t.restart({ downtime: 3000 })],
  ["a crash", (t) => t.restart({ crash: true })],
  ["a long outage", (t, ada) => (t.cut(ada, 40_000), t.advance(55_000))],
]) {
  test(`prediction, interpolation and the rewind go on after ${what}`, async (context) => {
    const Race = protocol("race", {
      input: { dx: int(0, 1) },
      toRoom: { look: {} },
      replies: { look: { x: "f64" } },
      state: { cars: map("u32", { x: "f64" }) },
    });
    const step = ({ x }, { dx }) => ({ x: x + dx });
    const race = defineRoom(Race, {
      create: () => ({ cars: new Map([[0, { x: 0 }]]) }),
      setup(room) {
        const { cars } = room.state;
        room.on("join", ({ id }) => cars.set(id, { x: 0 }));
        room.inputs({ hz: 20 }, ({ id }, input) => cars.set(id, step(cars.get(id), input)));
        room.tick({ hz: 20 }, () => cars.get(0).x++);
        room.handle("look", (player) => room.seenBy(player, "cars").get(0));
      },
    });
    const t = await testServer({ rooms: [race], latency: 50, onError: assert.fail });
    context.after(() => t.close());
    const ada = await t.lobby(Race).create();
    const [me, others] = [ada.predict("cars", 1, { step, read: () => ({ dx: 1 }) }), ada.interpolate("cars")];
    async function play(frames) {
      for (let i = 0; i < frames; i++) await t.advance(25).then(() => [me.sample(), others.sample()]);
      return [me.sample().x, others.sample().get(0).x, me.corrections];
    }
    await play(80);
    ada.send("look");
    await disturb(t, ada);
    const [before, after] = [await play(80), await play(80)];
    assert.deepEqual(
      after.map((it, i) => Math.round(it - before[i])),
      [40, 40, 0],
    );
    assert.ok(Math.abs((await ada.request("look")).x - after[1]) < 0.1);
  });
}
