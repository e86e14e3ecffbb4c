import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { after, test, type TestContext } from "node:test";
import type { Page } from "playwright-core";
import { launchBrowser } from "../support/browser.ts";
import { startArena, startRelay } from "../support/process.ts";
import { eventually, findBall, logIn, NO_BOTS, ownHue, roster, seeBall } from "./support/arena.ts";
import { filmBall, FRAMES_TO_A_STEP, framesToAnswer, strides } from "./support/frames.ts";
import { enter } from "./support/guest.ts";

execFileSync(join(import.meta.dirname, "../../examples/rust-client/build"), { stdio: "inherit" });
const [site, browser] = await Promise.all([startRelay(["--www", "target/rust-client"]), launchBrowser()]);
after(() => Promise.all([browser.close(), site.stop()]));

/** Opens the example on an arena of the test's own. An error or a tickwire warning on the page fails the test. */
async function play(t: TestContext, name: string, flags = NO_BOTS) {
  const [arena, page] = await Promise.all([startArena(flags), browser.newPage()]);
  const complaints: string[] = [];
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("console", (message) => {
    if (message.text().startsWith("tickwire:")) complaints.push(message.text());
  });
  t.after(async () => {
    await Promise.all([page.close(), arena.stop()]);
    assert.deepEqual(complaints, []);
  });
  await page.goto(`${site.url}/?${new URLSearchParams({ server: arena.wsUrl, name }).toString()}`);
  return { arena, page };
}

const seeStatus = (page: Page, text: RegExp) => page.getByRole("status").getByText(text).waitFor();

test("the Rust client plays with the demo page", async (t) => {
  const { arena, page: rust } = await play(t, "Ferris");
  await seeStatus(rust, /^1 in the arena/);
  const demo = await browser.newPage({ viewport: { width: 900, height: 600 } });
  await demo.goto(arena.url);
  await logIn(demo, "Nova");
  await eventually(async () => assert.deepEqual(await roster(demo), ["Ferris", "Nova"]));

  const row = demo.locator("#roster li", { hasText: "Ferris" });
  const rustHue = Number(await row.evaluate((row) => row.style.getPropertyValue("--hue")));
  const demoHue = await ownHue(demo);
  const moves = [
    [rust, demo, rustHue, "ArrowLeft", "x", -1],
    [rust, rust, rustHue, "s", "y", 1],
    [demo, rust, demoHue, "ArrowUp", "y", -1],
  ] as const;
  for (const [mover, watcher, hue, key, axis, sign] of moves) {
    const start = await seeBall(watcher, hue);
    await mover.keyboard.down(key);
    await eventually(async () => assert.ok(((await seeBall(watcher, hue))[axis] - start[axis]) * sign > 20, key));
    await mover.keyboard.up(key);
  }
  await rust.screenshot({ path: join(import.meta.dirname, "../../target/rust-client.png") });

  await demo.getByRole("button", { name: "Inspect packets" }).click();
  for (const name of ["Stall", "Cut"]) await demo.getByRole("button", { name, exact: true }).click();
  await filmBall(rust, "Nova (away)");
  await demo.keyboard.press("Escape");
  await demo.locator('#state[data-state="open"]').waitFor();
  await seeBall(rust, demoHue);

  await demo.getByRole("button", { name: "Leave" }).click();
  await eventually(async () => assert.equal(await findBall(rust, demoHue), null));
  await demo.close();
  await arena.stop();
  await seeStatus(rust, /^Not playing: .*SHUTTING_DOWN/);
});

test("the Rust client predicts its own ball and interpolates another", async (t) => {
  const { arena, page } = await play(t, "Ferris");
  await seeStatus(page, /^1 in the arena/);
  assert.ok((await framesToAnswer(page, "Ferris", "ArrowLeft")) <= FRAMES_TO_A_STEP);

  const { heard, steer } = await enter(t, arena, "Nova", "main");
  const footage = await filmBall(page, "Nova");
  for (let i = 0; i < 20; i++) steer(100, 0);
  await eventually(async () => assert.equal(heard.Confirmed.at(-1).number, 20));
  // The canvas has 440 pixels for the arena's radius of 420.
  const reported = heard.Snapshot.map(({ balls }) => 500 + (balls[1].x * 440) / 420);
  const isReported = (x: number) => reported.some((each) => Math.abs(each - x) < 1e-6);
  const { xs } = await eventually(async () => {
    const film = await footage();
    assert.ok(film.xs.at(-1) > reported.at(-1) - 1e-6);
    return film;
  });
  assert.ok(isReported(xs.at(-1)) && !xs.every(isReported));
  assert.ok(strides(xs).every((stride) => stride > -1e-9));
});

test("the Rust client tells how a round ended", async (t) => {
  const { page } = await play(t, "Ferris", ["--round", "1"]);
  await seeStatus(page, /\w+ won the last round/);
  await seeStatus(page, /\w+ and \w+ tied the last round/);
});

test("the Rust client shows why its name was refused", async (t) => {
  const { page } = await play(t, "x".repeat(25));
  await seeStatus(page, /1 to 24 characters/);
});
