// Steering the demo's ball with keys and fingers.
import assert from "node:assert/strict";
import { test } from "node:test";
import { eventually, ownHue, seeBall } from "./support/arena.ts";
import { join, PHONE } from "./support/demo.ts";
import { centreOf, touchscreen } from "./support/screen.ts";

/** Holds a key until the watcher has seen the ball go that way. */
async function assertKeyMoves(mover, watcher, key, axis, sign) {
  const hue = await ownHue(mover);
  const start = await seeBall(watcher, hue);
  await mover.keyboard.down(key);
  await eventually(async () => {
    const travelled = ((await seeBall(watcher, hue))[axis] - start[axis]) * sign;
    assert.ok(travelled > 30, `${key} moved the ball by ${travelled} pixels`);
  });
  await mover.keyboard.up(key);
}

test("arrow keys and WASD move a ball on the other player's screen", async (t) => {
  const [mover, watcher] = [await join(t, "Comet"), await join(t, "Nova")];
  const moves = [
    ["ArrowLeft", "x", -1],
    ["ArrowRight", "x", 1],
    ["ArrowUp", "y", -1],
    ["ArrowDown", "y", 1],
    ["a", "x", -1],
    ["d", "x", 1],
    ["w", "y", -1],
    ["s", "y", 1],
  ] as const;
  for (const [key, axis, sign] of moves) await assertKeyMoves(mover, watcher, key, axis, sign);
});

test("keys steer after a click on a slider's label, and only arrows move a slider that is tabbed to", async (t) => {
  const page = await join(t, "Comet");
  const slider = page.getByLabel("Jitter");
  for (const [key, sign] of [
    ["a", -1],
    ["ArrowRight", 1],
  ]) {
    await page.getByText("Jitter").click({ position: { x: 10, y: 8 } });
    await assertKeyMoves(page, page, key, "x", sign);
  }
  assert.equal(await slider.inputValue(), "0");
  await slider.press("ArrowRight");
  assert.equal(await slider.inputValue(), "5");
  await assertKeyMoves(page, page, "w", "y", -1);
});

test("a ball follows the first finger whatever a second does, and then the one that is left", async (t) => {
  const page = await join(t, "Comet", PHONE);
  const [hue, touch, { x, y }] = [await ownHue(page), await touchscreen(page), await centreOf(page.locator("canvas"))];
  const seeBallUnder = (finger) =>
    eventually(async () => {
      const ball = await seeBall(page, hue);
      assert.ok(Math.hypot(ball.x - finger.x, ball.y - finger.y) < 10, `the ball is at ${ball.x}, ${ball.y}`);
    });
  const first = { id: 1, x: x + 70, y: y - 70 };
  const onArena = { id: 2, x: x - 70, y: y + 70 };
  const onPanel = { id: 2, ...(await centreOf(page.locator("#roster"))) };
  await touch("touchStart", first);
  await seeBallUnder(first);

  for (const second of [onArena, onPanel]) {
    await touch("touchStart", first, second);
    first.x -= 50;
    await touch("touchMove", first, second);
    await seeBallUnder(first);
    await touch("touchEnd", second);
    first.y += 40;
    await touch("touchMove", first);
    await seeBallUnder(first);
  }
  await touch("touchStart", first, onArena);
  await touch("touchEnd", first);
  await seeBallUnder(onArena);
});
