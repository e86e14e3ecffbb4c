// Watches a canvas frame by frame. A ball's name is drawn straight above it, which gives its x to a fraction of a pixel.
import assert from "node:assert/strict";
import type { Page } from "playwright-core";
import { eventually } from "./arena.ts";

// A global of the page.
declare const film: { xs: number[]; keyAt?: number };

/** Starts noting where the ball of this name is drawn in each frame, and after which frame a key goes down. */
export async function filmBall(page: Page, name: string) {
  await page.evaluate((name) => {
    Object.assign(globalThis, { film: { xs: [] } });
    const pen = document.querySelector("canvas").getContext("2d");
    pen.fillText = (text, x, ...rest) => {
      if (text.startsWith(name)) film.xs.push(x);
      CanvasRenderingContext2D.prototype.fillText.call(pen, text, x, ...rest);
    };
    addEventListener("keydown", () => (film.keyAt ??= film.xs.length), { capture: true });
  }, name);
  await page.waitForFunction(() => film.xs.length > 0);
  return () => page.evaluate(() => film);
}

/** The games step 60 times a second on a clock of their own, so now and then a frame falls between two steps. */
export const FRAMES_TO_A_STEP = 2;

/** Presses a key while the ball rests, and counts the frames up to the first that shows it moved: 1 is the least. */
export async function framesToAnswer(page: Page, name: string, key: string): Promise<number> {
  const footage = await filmBall(page, name);
  await page.keyboard.down(key);
  const frames = await eventually(async () => {
    const { xs, keyAt } = await footage();
    // A ball appears at a place rounded to f32, and may still be settling on the exact one.
    const moved = xs.findIndex((x) => Math.abs(x - xs[0]) > 0.001);
    assert.notEqual(moved, -1, "the ball has not moved");
    return moved - keyAt + 1;
  });
  await page.keyboard.up(key);
  assert.ok(frames > 0, "the ball moved before the key went down");
  return frames;
}

/** How far the ball moved from each frame to the next. */
export const strides = (xs: number[]) => xs.slice(1).map((x, i) => x - xs[i]);
