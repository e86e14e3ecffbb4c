// The arena's server, as a client with no page sees it.
import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { get } from "node:http";
import { after, test } from "node:test";
import { Client } from "tickwire";
import { STEP, step } from "../../www/src/movement.ts";
import { Input, Snapshot } from "../../www/src/protocol.ts";
import { until } from "../support/clock.ts";
import { startArena } from "../support/process.ts";
import { NO_BOTS } from "./support/arena.ts";
import { enter } from "./support/guest.ts";

const arena = await startArena([...NO_BOTS, "--allow-origin", "http://laptop.local:8084"]);
after(() => arena.stop());

const motionOf = ({ x, y, vx, vy }) => ({ x, y, vx, vy });

test("the page's movement matches the vectors that the server's is held to", () => {
  const vectors = JSON.parse(readFileSync(new URL("../vectors/arena-movement.json", import.meta.url), "utf8"));
  assert.ok(vectors.length > 0);
  for (const { name, from, steering, steps, to } of vectors) {
    let ball = { x: from[0], y: from[1], vx: from[2], vy: from[3] };
    for (let i = 0; i < steps; i++) ball = step(ball, { x: steering[0], y: steering[1] });
    assert.deepEqual([ball.x, ball.y, ball.vx, ball.vy], to, name);
  }
});

test("the server confirms what the page predicts, to the last bit", async (t) => {
  const { heard, steer } = await enter(t, arena, "Comet");
  let predicted = motionOf(heard.Confirmed[0]);
  // The last two legs run along the wall.
  const legs = [-37, 100, -128, -90, -127, -127].map((x, leg) => ({ x, y: 127 - leg * 23 }));
  for (const [leg, steering] of legs.entries()) {
    for (let i = 0; i < 20; i++) {
      steer(steering.x, steering.y);
      predicted = step(predicted, steering);
    }
    await until(() => heard.Confirmed.at(-1).number === 20 * (leg + 1));
    assert.deepEqual(motionOf(heard.Confirmed.at(-1)), predicted);
  }
  assert.ok(Math.hypot(predicted.x, predicted.y) > 397.9, "the ball reached the wall");
});

test("a flood of inputs moves a ball no further than the time allows", async (t) => {
  const { client, heard, steer } = await enter(t, arena, "Comet");
  const start = heard.Snapshot.at(-1);
  const stopFlood = client.observe(Snapshot, () => {
    for (let i = 0; i < 100; i++) steer(127, 0);
  });
  await until(() => heard.Snapshot.at(-1).balls[0].x > start.balls[0].x + 200);
  stopFlood();
  const end = heard.Snapshot.at(-1);
  let honest = motionOf(heard.Confirmed[0]);
  for (let time = start.time; time < end.time + STEP; time += STEP) honest = step(honest, { x: 100, y: 0 });
  assert.ok(end.balls[0].x <= honest.x, `${end.balls[0].x} is beyond ${honest.x}`);
});

test("a login with a name alone, as in the README, hears only who appears", async (t) => {
  const { heard } = await enter(t, arena, "Comet", "readme");
  const client = new Client({ url: `${arena.wsUrl}/rooms/arena/readme` });
  t.after(() => client.destroy());
  const commands = [];
  for (const cmd of [511, 1203, 700, 702, 703, 704, 705, 706, 707]) client.handle(cmd, () => commands.push(cmd));
  await client.connect();
  client.send(1201, (w) => w.writeUTF("ada"));
  await until(() => heard.Snapshot.filter(({ balls }) => balls.length === 2).length >= 3);
  client.send(510);
  await until(() => commands.includes(511));
  assert.deepEqual(commands, [1203, 702, 702, 511]);
});

test("a player who sends a position, or an input out of turn, is kicked", async (t) => {
  const mistakes = [
    [Snapshot, { time: 0, balls: [{ id: 1, x: 0, y: 0 }] }, /unexpected command 700/],
    [Input, { number: 2, x: 1, y: 0 }, /expected input 1, not 2/],
  ] as const;
  for (const [type, message, reason] of mistakes) {
    const { client, closed } = await enter(t, arena, "Comet");
    client.send(type, message);
    const ending = await closed;
    assert.equal(ending.error.code, "KICKED");
    assert.match(ending.reason, reason);
  }
});

test("the page is served by a host name only if --allow-origin has it", async () => {
  for (const [host, isServed] of [
    ["laptop.local:8084", true],
    ["other.local:8084", false],
  ] as const) {
    const [response] = await once(get(arena.url, { headers: { host } }), "response");
    assert.equal(response.resume().statusCode === 200, isServed, host);
  }
});
