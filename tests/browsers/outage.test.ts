// Firefox makes each WebSocket wait longer after every one that failed. Its clock cannot be faked, so this takes 30 s.
import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { until } from "../support/clock.ts";
import { startProxy } from "../support/proxy.ts";
import { join, look, send, startRooms } from "./support/room.ts";
import { serveSite } from "./support/site.ts";
import { launch } from "./support/webdriver.ts";

const OUTAGE_SECONDS = [21, 22, 23, 24, 25, 26];

test("in Firefox, with default options, outages of 21 to 26 s end within the 30 s grace", async (t) => {
  const [site, browser, openRoom] = await Promise.all([serveSite(), launch("Firefox"), startRooms(t)]);
  t.after(() => (site.stop(), browser.stop()));
  await browser.goTo(site.pageOf("tickwire"));
  const links = [];
  for (const seconds of OUTAGE_SECONDS) {
    const room = await openRoom(`outage${seconds}`);
    const proxy = await startProxy(room.url);
    t.after(proxy.stop);
    await browser.run(join, { url: proxy.url, resume: true });
    links.push({ seconds, room, proxy });
  }
  await browser.run(send, 1);
  await until(async () => (await browser.run(look)).every(({ echoes }) => echoes.length === 1));

  const outages = links.map(({ seconds, proxy }) => {
    proxy.refuse();
    proxy.cut();
    return sleep(seconds * 1000).then(proxy.restore);
  });
  await browser.run(send, 1);
  await Promise.all(outages);
  await until(async () => (await browser.run(look)).every(({ state, echoes }) => state === "closed" || echoes[1]));

  assert.deepEqual(
    (await browser.run(look)).map(({ state, echoes }, i) => ({ state, echoes, news: links[i].room.news })),
    links.map(() => ({ state: "open", echoes: [0, 1], news: ["joined"] })),
  );
});
