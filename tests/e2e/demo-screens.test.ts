// What a player can see and reach, on each size of screen.
import assert from "node:assert/strict";
import { test } from "node:test";
import { startArena } from "../support/process.ts";
import { eventually, logIn, NO_BOTS, submitName } from "./support/arena.ts";
import { arena, join, visit } from "./support/demo.ts";
import { enter } from "./support/guest.ts";
import { assertInSight, SCREENS } from "./support/screen.ts";

const button = (page, name) => page.getByRole("button", { name });

for (const [name, screen] of Object.entries(SCREENS)) {
  test(`${name}: the own score, the arena and the buttons stay in sight in a crowd, beside the inspector too`, async (t) => {
    const crowd = (from) => Promise.all(Array.from({ length: 15 }, (_, i) => enter(t, arena, `Guest ${from + i}`)));
    await crowd(0);
    const page = await join(t, "Comet", screen);
    await crowd(15);
    await page.locator("#roster li").nth(30).waitFor();
    const press = (name) => button(page, name)[screen.hasTouch ? "tap" : "click"]();

    async function assertAllInSight() {
      for (const end of [0, 1e6]) {
        await page.evaluate((top) => document.querySelectorAll("*").forEach((each) => each.scrollTo({ top })), end);
        for (const part of ["#roster .own", "#countdown", "#arena", "#inspect", "#copy", "#leave", "#state"]) {
          await eventually(() => assertInSight(page.locator(part)));
        }
      }
    }
    await assertInSight(button(page, "Drop my connection"));
    await assertAllInSight();
    await press("Inspect packets");
    await assertInSight(page.getByLabel("Filter"));
    await assertAllInSight();
    await press("Close inspector");
    assert.equal(await page.locator("tickwire-inspector").count(), 0);
    assert.equal(await button(page, "Inspect packets").getAttribute("aria-pressed"), "false");
  });

  test(`${name}: the login's error is in sight, with the button to try again`, async (t) => {
    const server = await startArena(NO_BOTS);
    t.after(() => server.stop("SIGKILL"));
    const page = await visit(t, { server: server.wsUrl }, screen);
    await logIn(page, "Comet");
    await button(page, "Inspect packets").click();
    await button(page, "Leave").click();
    await server.stop("SIGKILL");
    await submitName(page, "Comet");
    await assertInSight(page.getByRole("alert").getByText("could not be reached"));
    await assertInSight(button(page, "Play"));
    assert.equal(await page.locator("tickwire-inspector").count(), 0);
  });
}
