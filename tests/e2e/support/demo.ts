// The demo's server without bots, and a browser to visit it with.
import assert from "node:assert/strict";
import { after, type TestContext } from "node:test";
import type { BrowserContextOptions } from "playwright-core";
import { launchBrowser } from "../../support/browser.ts";
import { startArena } from "../../support/process.ts";
import { logIn, NO_BOTS } from "./arena.ts";
import { SCREENS } from "./screen.ts";

export const PHONE = { ...SCREENS.phone, isMobile: true };
export const DESKTOP = { viewport: { width: 900, height: 600 } };

export const [arena, browser] = await Promise.all([startArena(NO_BOTS), launchBrowser()]);
after(() => Promise.all([browser.close(), arena.stop()]));

/** Opens the demo in a room of the test's own. An error or warning on the page fails the test. */
export async function visit(t: TestContext, query = {}, device: BrowserContextOptions = DESKTOP) {
  // A page that owns its context is killed by `close()`, sometimes before its socket says goodbye. A tab is not.
  const context = await browser.newContext(device);
  const page = await context.newPage();
  const complaints: string[] = [];
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("console", (message) => {
    const isBrowsersOwn = /^(WebSocket connection to|Canvas2D:)/.test(message.text());
    if (["error", "warning"].includes(message.type()) && !isBrowsersOwn) complaints.push(message.text());
  });
  t.after(async () => {
    await context.close();
    assert.deepEqual(complaints, []);
  });
  await page.goto(`${arena.url}/?${new URLSearchParams({ room: t.name, ...query }).toString()}`);
  return page;
}

/** Visits and logs in. */
export async function join(t: TestContext, name: string, device?: BrowserContextOptions) {
  const page = await visit(t, {}, device);
  await logIn(page, name);
  return page;
}
