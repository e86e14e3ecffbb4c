// The screens that pages must fit, what is in sight on them, and fingers.
import assert from "node:assert/strict";
import type { Locator, Page } from "playwright-core";

export const SCREENS = {
  phone: { viewport: { width: 390, height: 720 }, hasTouch: true },
  "phone on its side": { viewport: { width: 844, height: 340 }, hasTouch: true },
  laptop: { viewport: { width: 1024, height: 700 } },
  desktop: { viewport: { width: 1280, height: 720 } },
};

export async function centreOf(element: Locator) {
  const { x, y, width, height } = await element.boundingBox();
  return { x: x + width / 2, y: y + height / 2 };
}

/** Fails if a part of the element is covered, scrolled away or off the screen. Unlike a click, it scrolls nothing. */
export async function assertInSight(element: Locator) {
  await element.waitFor();
  const hits = await element.evaluate((element) => {
    const { left, top, right, bottom } = element.getBoundingClientRect();
    const [x, y] = [(left + right) / 2, (top + bottom) / 2];
    const root = element.getRootNode() as Document;
    const points = [
      [x, top + 2],
      [x, bottom - 2],
      [left + 2, y],
      [right - 2, y],
    ];
    return points.map(([x, y]) => element.contains(root.elementFromPoint(x, y)));
  });
  assert.deepEqual(hits, [true, true, true, true], `${String(element)} is not in sight`);
}

/** Gives a function that puts down, moves or lifts the given fingers. A "touchEnd" with none lifts all. */
export async function touchscreen(page: Page) {
  const devtools = await page.context().newCDPSession(page);
  return (type: "touchStart" | "touchMove" | "touchEnd", ...touchPoints: { x: number; y: number; id?: number }[]) =>
    devtools.send("Input.dispatchTouchEvent", { type, touchPoints });
}
