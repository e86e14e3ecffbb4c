import assert from "node:assert/strict";
import { test } from "node:test";
import { seeded } from "../support/seeded.ts";
import { collect, ending, record, virtualParty } from "./support/party.ts";

test("a timer fires once for each key, can be stopped and started again, and takes no real time", async (context) => {
  const fired = [];
  let timer;
  const setup = (room) => (timer = room.timer("turn", (key) => fired.push([key, room.now()])));
  const { t, lobby } = await virtualParty(context, { setup });
  await lobby.create();
  timer.start(3_600_000);
  for (const key of [1, "1", 2]) timer.start(100, key);
  timer.stop(2);
  await t.advance(99);
  assert.deepEqual([fired, timer.remaining(1), timer.remaining(2)], [[], 1, undefined]);
  timer.start(100, "1");
  await t.advance(3_600_000);
  assert.deepEqual(fired, [
    [1, 100],
    ["1", 199],
    [undefined, 3_600_000],
  ]);
  for (const args of [[NaN], ["5"], [Infinity], [5, {}]])
    assert.throws(() => timer.start(...args), { code: "BAD_ARGUMENT" });
});

test("ticks keep to their rate, and their broadcasts leave at once", async (context) => {
  let [ticks, total, stop] = [0, 0];
  const setup = (room) => {
    stop = room.tick({ hz: 60 }, (millis) => {
      total += millis;
      room.broadcast("count", { n: ++ticks });
    });
    for (const options of [20, {}, { hz: 0 }, { hz: "20" }, { hz: 1001 }]) {
      assert.throws(() => room.tick(options, () => {}), { code: "BAD_OPTION" });
    }
  };
  const { t, lobby } = await virtualParty(context, { setup });
  const counts = collect(await lobby.create(), "count");
  await t.advance(10_000);
  assert.deepEqual([ticks, counts.length, Math.round(total)], [600, 600, 10_000]);
  stop();
  await t.advance(1000);
  assert.equal(ticks, 600);
});

for (const [what, start] of Object.entries({
  "a tick": (room, fail) => room.tick({ hz: 1 }, fail),
  'timer "turn"': (room, fail) => room.timer("turn", async () => fail()).start(1000),
})) {
  test(`a throw from ${what} fails its own room alone`, async (context) => {
    const log = [];
    const setup = (room) => {
      if (!room.state.rounds) return;
      record(room, log);
      start(room, () => assert.fail("oops"));
    };
    const { t, lobby, errors } = await virtualParty(context, { create: (options) => options, setup }, { store: false });
    const [doomed, other] = [ending(await lobby.create({}, { options: { rounds: 1 } })), ending(await lobby.create())];
    await t.advance(5000);
    assert.deepEqual([doomed.error.code, other.isClosed], ["ROOM_FAILED", false]);
    assert.deepEqual(log, ["join 1", "leave 1 ROOM_FAILED", "close"]);
    assert.deepEqual(
      errors.splice(0).map(({ message }) => message.split(" in ")[0]),
      [what],
    );
  });
}

test("room.now() is one clock on both ends", async (context) => {
  const { t, party, lobby } = await virtualParty(context, {}, { latency: 80 });
  await t.advance(12_345);
  const { code } = await lobby.create();
  await t.advance(1000);
  const bob = await lobby.join(code);
  const behind = () => t.room(party, code).now() - bob.now();
  assert.equal(behind(), 80);
  await t.advance(5000);
  assert.ok(Math.abs(behind()) < 1, `${behind()}`);
});

test("time passes only for a call that is awaited", async (context) => {
  const { t, lobby } = await virtualParty(context, {}, { latency: 50 });
  const ada = await lobby.create();
  const start = t.now();
  const reply = ada.request("play", { card: 1 });
  await t.advance(10);
  await new Promise((resolve) => setTimeout(resolve, 20));
  assert.equal(t.now() - start, 10);
  await reply;
  assert.equal(t.now() - start, 100);
  await assert.rejects(
    t.until(() => false, 500),
    { code: "REQUEST_TIMEOUT" },
  );
  assert.equal(t.now() - start, 600);
});

test("the same seed gives the same run, with latency and cuts, and loses nothing", async (context) => {
  async function play(seed) {
    const log = [];
    const setup = (room) => {
      record(room, log);
      room.handle("say", async (player, { text }) =>
        room.broadcast("say", { from: player.id, text: `${text} ${room.random()}` }),
      );
    };
    const { t, lobby } = await virtualParty(context, { setup }, { seed, latency: 35 });
    const rooms = await Promise.all([lobby.match(), lobby.match(), lobby.match()]);
    const heard = rooms.map((room) => {
      room.on("open", () => log.push(`${room.code} ${room.playerId} open ${t.now()}`));
      return collect(room, "say");
    });
    const { random, pick } = seeded(7);
    for (let i = 0; i < 200; i++) {
      pick(...rooms).send("say", { text: `${i}` });
      if (random(10) === 0) t.cut(pick(...rooms), random(400));
      await t.advance(random(60));
    }
    await t.until(() => heard.every(({ length }) => length === 200));
    assert.deepEqual(heard, [heard[0], heard[0], heard[0]]);
    assert.equal(new Set(heard[0].map(({ text }) => parseInt(text))).size, 200);
    return { log: [...log], heard, now: t.now() };
  }
  const first = await play(5);
  assert.deepEqual(await play(5), first);
  assert.notDeepEqual((await play(6)).heard, first.heard);
});

test("random is even, and each room has its own", async (context) => {
  const { t, party, lobby } = await virtualParty(context);
  const [{ random }, other] = [t.room(party, (await lobby.create()).code), t.room(party, (await lobby.create()).code)];
  assert.notEqual(random(), other.random());
  const tenths = Array(10).fill(0);
  for (let i = 0; i < 100_000; i++) tenths[Math.floor(random() * 10)]++;
  assert.ok(tenths.length === 10 && tenths.every((count) => Math.abs(count - 10_000) < 400), `${tenths}`);
});
