// The demo on a bad network: 150 ms each way, give or take 40.
import assert from "node:assert/strict";
import { test, type TestContext } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import type { Page } from "playwright-core";
import { eventually } from "./support/arena.ts";
import { arena, join, visit } from "./support/demo.ts";
import { filmBall, FRAMES_TO_A_STEP, framesToAnswer, strides } from "./support/frames.ts";
import { enter } from "./support/guest.ts";

/** Fewer pixels make for more frames. The canvas stays wide, or a name near the wall would be pushed off its ball. */
const SMALL = { viewport: { width: 660, height: 300 } };

async function joinFromAfar(t: TestContext, name: string) {
  const page = await join(t, name, SMALL);
  await page.getByLabel("Latency each way").fill("150");
  await page.getByLabel("Jitter").fill("40");
  await page.getByLabel("Jitter").blur();
  await eventually(async () => {
    const shown = await page.locator("#round-trip").textContent();
    assert.ok(Number(/\d+/.exec(shown)) >= 220, shown);
  });
  return page;
}

const switchOff = (page: Page, name: string) => page.getByRole("switch", { name }).uncheck();

/** Rolls a ball to the right in fits and starts, and gives the x of each frame on another player's screen. */
async function watchRoll(t: TestContext, watcher: Page, mover: Page) {
  const { heard } = await enter(t, arena, "Referee");
  const footage = await filmBall(watcher, "Comet");
  for (let i = 0; i < 5; i++) {
    await mover.keyboard.press("ArrowRight", { delay: 200 });
    await sleep(200);
  }
  // Until the server has the ball at rest, and the watcher has drawn it there.
  return eventually(async () => {
    const { xs } = await footage();
    const reported = heard.Snapshot.map(({ balls }) => balls[0].x);
    assert.deepEqual([reported.at(-10), xs.at(-1)], [reported.at(-1), reported.at(-1)]);
    assert.ok(xs.at(-1) > xs[0] + 100, "the ball has rolled");
    return { xs, inBetween: xs.filter((x) => !reported.includes(x)).length };
  });
}

test("the own ball answers to a key with its next step", async (t) => {
  const page = await joinFromAfar(t, "Comet");
  assert.ok((await framesToAnswer(page, "Comet", "ArrowRight")) <= FRAMES_TO_A_STEP);
});

test("with the switches off, the own ball waits for the server", async (t) => {
  const page = await joinFromAfar(t, "Comet");
  await switchOff(page, "Prediction");
  await switchOff(page, "Interpolation");
  const frames = await framesToAnswer(page, "Comet", "ArrowRight");
  t.diagnostic(`it answered in frame ${frames}`);
  assert.ok(frames > FRAMES_TO_A_STEP);
});

test("a remote ball glides between snapshots and never goes backwards", async (t) => {
  const [mover, watcher] = [await joinFromAfar(t, "Comet"), await joinFromAfar(t, "Nova")];
  const { xs, inBetween } = await watchRoll(t, watcher, mover);
  t.diagnostic(`${xs.length} frames, of which ${inBetween} lay between snapshots`);
  assert.deepEqual(
    strides(xs).filter((stride) => stride < -1e-9),
    [],
  );
  assert.ok(inBetween > 0);
});

test("with interpolation off, a remote ball hops from snapshot to snapshot", async (t) => {
  const [mover, watcher] = [await join(t, "Comet", SMALL), await joinFromAfar(t, "Nova")];
  await switchOff(watcher, "Interpolation");
  assert.equal((await watchRoll(t, watcher, mover)).inBetween, 0);
});

test("a Clock finds the time that the room stamps its snapshots with, and keeps it across a resume", async (t) => {
  const page = await visit(t);
  const { errors, wentBack, roundTrip } = await page.evaluate(async (url) => {
    const { Client } = await import("tickwire");
    const { simulate } = await import("tickwire/devtools");
    const { Clock } = await import("tickwire/netcode");
    const network = simulate({ latency: 150, jitter: 40 });
    const far = new Client({ url, resume: true, reconnect: { minDelay: 10 }, socket: network });
    const clock = new Clock(far);
    const next = (event) =>
      new Promise((resolve, reject) => {
        far.on(event, resolve);
        setTimeout(() => reject(new Error(`no "${event}" came`)), 10_000);
      });

    // Snapshots reach this client with no delay to speak of, so the quickest of them tell the server's time.
    const near = new Client({ url });
    for (const cmd of [1203, 700, 702, 704, 705, 706, 707]) near.handle(cmd, () => {});
    let [offset, last, wentBack] = [-Infinity, -Infinity, false];
    near.observe(700, (r) => {
      offset = Math.max(offset, r.readDouble() - performance.now());
      const reading = clock.now() ?? last;
      wentBack ||= reading < last;
      last = reading;
    });
    await Promise.all([far.connect(), near.connect()]);
    near.send(1201, (w) => w.writeUTF("Referee").writeBoolean(true));

    async function errorAfterPongs(count) {
      for (let i = 0; i < count; i++) await next("pong");
      const now = performance.now();
      return clock.now(now) - (now + offset);
    }
    const errors = [await errorAfterPongs(50)];
    network.cut();
    await next("open");
    errors.push(await errorAfterPongs(15));
    return { errors, wentBack, roundTrip: clock.roundTrip };
  }, `${arena.wsUrl}/rooms/arena/clock`);

  t.diagnostic(`errors of ${errors.map((error) => error.toFixed(1)).join(" and ")} ms; round trip ${roundTrip} ms`);
  // A clock that ignored the latency would be 150 ms out. The rest of the margin is for a busy machine.
  for (const error of errors) assert.ok(Math.abs(error) < 60, `${error} ms`);
  assert.equal(wentBack, false);
  assert.ok(roundTrip >= 220);
});
