// Chromium keeps a page that was left, sockets and all, in its back/forward cache.
import assert from "node:assert/strict";
import { after, test, type TestContext } from "node:test";
import { until } from "../support/clock.ts";
import { join, look, send, startRooms } from "./support/room.ts";
import { serveSite } from "./support/site.ts";
import { launch } from "./support/webdriver.ts";

// A global of the page.
declare const players;

const [site, browser] = await Promise.all([serveSite(), launch("Chromium")]);
after(() => (site.stop(), browser.stop()));

const player = async () => (await browser.run(look))[0];

/** Joins, goes to another page until the seat is free, and comes back to the very page that was left. */
async function leaveAndReturn(t: TestContext, options: object) {
  const room = await (await startRooms(t, ["--resume-grace", "600000"]))("main");
  await browser.goTo(site.pageOf("tickwire"));
  await browser.run(join, { url: room.url, ...options });
  await browser.goTo(site.pageOf("tickwire/slim"));
  await until(() => room.news.includes("left"));
  await browser.goBack();
  assert.ok(await browser.run(() => "players" in globalThis), "the page did not come from the cache");
  return room;
}

async function assertPlaysAgain(room) {
  await until(async () => (await player()).state === "open");
  await browser.run(send, 1);
  await until(async () => (await player()).echoes.length);
  assert.deepEqual(room.news, ["joined", "left", "joined"]);
}

test("a reconnecting client frees its seat, and joins again when its page is back", async (t) => {
  await assertPlaysAgain(await leaveAndReturn(t, { reconnect: { minDelay: 60_000, maxDelay: 60_000 } }));
  assert.deepEqual((await player()).events, ["open", "reconnecting CONNECTION_LOST", "open"]);
});

for (const [kind, options, code] of [
  ["plain", {}, "CONNECTION_LOST"],
  ["resuming", { resume: true }, "RESUME_FAILED"],
]) {
  test(`a ${kind} client frees its seat, closes with ${code}, and can connect again`, async (t) => {
    const room = await leaveAndReturn(t, options);
    await until(async () => (await player()).state === "closed");
    assert.deepEqual((await player()).events, ["open", `close ${code}`]);
    await browser.run(() => players[0].client.connect());
    await assertPlaysAgain(room);
  });
}
