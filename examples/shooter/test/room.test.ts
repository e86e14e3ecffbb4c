import assert from "node:assert/strict";
import { test } from "node:test";
import { testServer } from "tickwire/testing";
import { shooter } from "../src/room.ts";
import { Shooter } from "../src/shared.ts";

async function enter(context) {
  const t = await testServer({ rooms: [shooter], latency: 75 });
  context.after(() => t.close());
  const ada = await t.lobby(Shooter).match({ name: "ada" });
  return { t, ada, state: t.room(shooter, ada.code).state };
}

test("a player is sent the part of the galaxy around them", async (context) => {
  const { ada, state } = await enter(context);
  assert.equal(state.sparks.size, 2000);
  assert.ok(ada.state.sparks.size > 20 && ada.state.sparks.size < 400);
});

test("shots at a drawn bot hit with the rewind, and mostly miss without", async (context) => {
  const { t, ada, state } = await enter(context);
  const ships = ada.interpolate("ships");
  const hits = { true: 0, false: 0 };
  for (let shot = 0; shot < 40; shot++) {
    // Beside a bot's course, so that it crosses the line of fire.
    const [id, bot] = [...state.ships][shot];
    const side = 150 / Math.hypot(bot.vx, bot.vy);
    Object.assign(state.ships.get(1), { x: bot.x - bot.vy * side, y: bot.y + bot.vx * side, hp: 5 });
    await t.advance(500);
    const drawn = ships.sample();
    const [me, target, rewind] = [state.ships.get(1), drawn.get(id), shot % 2 === 0];
    if (!target) continue;
    hits[rewind] += (await ada.request("shoot", { aim: Math.atan2(target.y - me.y, target.x - me.x), rewind })).hit;
  }
  assert.ok(hits.true >= 19 && hits.false < 10, JSON.stringify(hits));
});

test("a player cannot fire faster than they reload", async (context) => {
  const { ada } = await enter(context);
  const shots = await Promise.allSettled([1, 2, 3, 4].map(() => ada.request("shoot", { aim: 0, rewind: true })));
  assert.deepEqual(
    shots.map(({ reason }) => reason?.serverCode),
    [undefined, undefined, "RELOADING", "RELOADING"],
  );
});

test("a deploy keeps the galaxy as it was", async (context) => {
  const { t, ada, state } = await enter(context);
  state.ships.get(1).score = 500;
  await t.restart();
  const { ships, sparks } = t.room(shooter, ada.code).state;
  assert.deepEqual([ships.size, sparks.size, ada.state.ships.get(1).score >= 500], [61, 2000, true]);
});
