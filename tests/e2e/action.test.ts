// An action game in Chromium, on real sockets, at a round trip of 150 ms ± 40 ms.
import assert from "node:assert/strict";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { test } from "node:test";
import * as fields from "tickwire/protocol";
import { defineRoom, Server } from "tickwire/server";
import { launchBrowser, serveBlankPage } from "../support/browser.ts";

// The page gets these two as text.
const declare = ({ angle, fixed, int, map, protocol }) =>
  protocol("range", {
    input: { dx: int(-1, 1), dy: int(-1, 1) },
    toRoom: { shoot: { aim: angle(16) } },
    replies: { shoot: { rewound: "bool", plain: "bool" } },
    state: { things: map("u32", { x: fixed(1 / 16), y: fixed(1 / 16) }) },
  });
const step = ({ x, y }, { dx, dy }) => ({ x: x + dx * 3.3, y: y + dy * 2.9 });

const [TARGET, RUNNER, RADIUS] = [100, 101, 16];
const [STALL_MILLIS, FLIGHTS] = [100, 3];

const range = defineRoom(declare(fields), {
  create: () => ({ things: new Map() }),
  setup(room) {
    const { things } = room.state;
    room.on("join", ({ id }) => things.set(id, { x: 0, y: 0 }));
    room.inputs({ hz: 60 }, ({ id }, input) => things.set(id, step(things.get(id), input)));
    let time = 0;
    room.tick({ hz: 20 }, (millis) => {
      time += millis / 1000;
      things.set(TARGET, { x: 400 * Math.cos(time * 0.75), y: 400 * Math.sin(time * 0.75) });
      things.set(RUNNER, { x: 300 * time, y: 0 });
    });
    room.handle("shoot", (player, { aim }) => {
      const hits = (seen) => {
        const [from, { x, y }] = [things.get(player.id), seen.get(TARGET)];
        return Math.abs((y - from.y) * Math.cos(aim) - (x - from.x) * Math.sin(aim)) <= RADIUS;
      };
      return { rewound: hits(room.seenBy(player, "things")), plain: hits(things) };
    });
  },
});

async function fly([url, declare, step, TARGET, RUNNER]) {
  const modules = await Promise.all(["protocol", "rooms", "devtools"].map((name) => import(`/dist/${name}.js`)));
  const { Lobby, simulate, ...fields } = Object.assign({}, ...modules);
  const socket = simulate({ latency: 75, jitter: 20 });
  const room = await new Lobby(eval(declare)(fields), { url, socket }).create();
  const keys = { dx: 0, dy: 0 };
  const me = room.predict("things", room.playerId, { step: eval(step), read: () => keys });
  const others = room.interpolate("things");
  const [answers, unanswered, runner, shots] = [[], [], [], []];
  let [pressed, pressedAt, last] = [];
  let [longestFrame, lastFrame] = [0, performance.now()];

  for (let frame = 0, end = performance.now() + 30_000; performance.now() < end; frame++) {
    // From rest, so that any movement is the answer to this key.
    if (frame % 40 === 20) [keys.dx, keys.dy, pressed] = [last.x > 0 ? -1 : 1, last.y > 40 ? -1 : 1, frame];
    if (frame === pressed) pressedAt = performance.now();
    if (frame % 40 === 0) [keys.dx, keys.dy] = [0, 0];
    await new Promise(requestAnimationFrame);
    const [now, ship, drawn] = [performance.now(), me.sample(), others.sample()];
    if (pressed !== undefined && ship.x === last.x) unanswered.push(now - pressedAt);
    if (pressed !== undefined && ship.x !== last.x) [answers[answers.length], pressed] = [frame - pressed + 1];
    [last, longestFrame, lastFrame] = [ship, Math.max(longestFrame, now - lastFrame), now];
    const target = drawn.get(TARGET);
    if (!target) continue;
    runner.push(drawn.get(RUNNER).x);
    if (frame % 6 === 0) shots.push(room.request("shoot", { aim: Math.atan2(target.y - ship.y, target.x - ship.x) }));
  }
  return { answers, unanswered, runner, longestFrame, corrections: me.corrections, shots: await Promise.all(shots) };
}

function judge(t, { answers, unanswered, runner, corrections, shots }) {
  const hits = (kind) => shots.filter((shot) => shot[kind]).length;
  const [prompt, backwards] = [answers.filter((frames) => frames === 1), runner.filter((x, i) => x < runner[i - 1])];
  t.diagnostic(
    `${prompt.length} of ${answers.length} keys showed in the next frame, and none later than ${Math.max(...answers)}`,
  );
  t.diagnostic(`of ${shots.length} shots, ${hits("rewound")} hit with the rewind and ${hits("plain")} without`);
  assert.ok(answers.length > 10 && shots.length > 50 && runner.at(-1) > 8000);
  // Only a frame that comes before the next step may show no answer.
  assert.ok(unanswered.every((millis) => millis < 17));
  assert.deepEqual([corrections, backwards], [0, []]);
  assert.ok(hits("rewound") >= shots.length * 0.99 && hits("plain") < shots.length / 2);
}

test("the own ship answers at once and is never corrected, others never step back, and shots hit", async (t) => {
  const server = new Server({ store: false, rooms: [range] });
  const [{ port }, site, browser] = await Promise.all([
    server.listen(0, "127.0.0.1"),
    serveBlankPage(),
    launchBrowser(),
  ]);
  t.after(() => Promise.all([browser.close(), site.stop(), server.close()]));
  const given = [`ws://127.0.0.1:${port}`, `${declare}`, `${step}`, TARGET, RUNNER];
  for (let flight = 1; ; flight++) {
    const [page, loop] = [await browser.newPage(), monitorEventLoopDelay()];
    await page.goto(site.url);
    loop.enable();
    const seen = await page.evaluate(fly, given);
    loop.disable();
    await page.close();
    try {
      return judge(t, seen);
    } catch (error) {
      // A machine that stands still is another link than the one that these figures are for.
      const stall = Math.max(seen.longestFrame, loop.max / 1e6);
      if (stall < STALL_MILLIS || flight === FLIGHTS) throw error;
      t.diagnostic(`flying again, since the machine stalled for ${stall.toFixed(0)} ms`);
    }
  }
});
