// Plays the demo as a visitor does: through its form, its keys and what it draws.
import assert from "node:assert/strict";
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import type { Page } from "playwright-core";
import { WebSocket } from "ws";

/** The arena's flags for a room that holds only the test's players. */
export const NO_BOTS = ["--bots", "0"];

/** Sends the login form. */
export async function submitName(page: Page, name: string): Promise<void> {
  await page.getByLabel("Your name").fill(name);
  await page.getByRole("button", { name: "Play" }).click();
}

/** Logs in and waits for the player's own ball. */
export async function logIn(page: Page, name: string): Promise<void> {
  await submitName(page, name);
  await page.locator("#roster .own").waitFor();
}

/** The names on the scoreboard, in the order of the alphabet. */
export const roster = async (page: Page) => (await page.locator("#roster bdi").allTextContents()).sort();

/** The connection state and the receivers, as the page shows them. */
export const status = (page: Page) => page.locator("#state, #receivers").allTextContents();

/** The hue of a player's own ball, by which every page can find it. */
export async function ownHue(page: Page): Promise<number> {
  return Number(await page.locator("#roster .own").evaluate((row) => row.style.getPropertyValue("--hue")));
}

/** The centre, in viewport pixels, of the bright patch of this hue on the canvas; null if there is none. */
export function findBall(page: Page, hue: number): Promise<{ x: number; y: number } | null> {
  return page.locator("canvas").evaluate((canvas: HTMLCanvasElement, hue) => {
    const probe = new OffscreenCanvas(1, 1).getContext("2d");
    const pixels = canvas.getContext("2d")?.getImageData(0, 0, canvas.width, canvas.height).data;
    if (!probe || !pixels) throw new Error("no 2D canvas");
    probe.fillStyle = `hsl(${hue} 90% 62%)`;
    probe.fillRect(0, 0, 1, 1);
    const wanted = [...probe.getImageData(0, 0, 1, 1).data];
    const { left, top, width, height } = canvas.getBoundingClientRect();
    // The rim has bright colours of its own.
    const insideRim = (Math.min(canvas.width, canvas.height) / 2) * 0.9;
    const sum = { x: 0, y: 0, count: 0 };
    for (let i = 0; i < pixels.length; i += 4) {
      if (wanted.some((value, channel) => Math.abs(value - (pixels[i + channel] ?? 0)) > 14)) continue;
      const [x, y] = [(i / 4) % canvas.width, Math.floor(i / 4 / canvas.width)];
      if (Math.hypot(x - canvas.width / 2, y - canvas.height / 2) > insideRim) continue;
      sum.x += x / canvas.width;
      sum.y += y / canvas.height;
      sum.count++;
    }
    return sum.count ? { x: left + (width * sum.x) / sum.count, y: top + (height * sum.y) / sum.count } : null;
  }, hue);
}

/** Polls until `check` stops throwing, and throws its last failure after ten seconds. */
export async function eventually<T>(check: () => Promise<T>): Promise<T> {
  const deadline = Date.now() + 10_000;
  for (;;) {
    try {
      return await check();
    } catch (failure) {
      if (Date.now() > deadline) throw failure;
      await sleep(30);
    }
  }
}

/** Waits until the ball is drawn, and gives its centre. */
export function seeBall(page: Page, hue: number): Promise<{ x: number; y: number }> {
  return eventually(async () => (await findBall(page, hue)) ?? assert.fail(`no ball of hue ${hue} is drawn`));
}

/** Takes a seat in a room without a browser; resolves once the server has said something. */
export async function takeSeat(url: string): Promise<WebSocket> {
  const socket = new WebSocket(url);
  socket.once("open", () => socket.send(Uint8Array.of(0, 4, 510 >> 8, 510 & 0xff)));
  await once(socket, "message", { signal: AbortSignal.timeout(10_000) });
  return socket;
}
