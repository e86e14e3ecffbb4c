// Each build in each engine, on the browser's own WebSocket, against the real server.
import assert from "node:assert/strict";
import { after, test } from "node:test";
import { until } from "../support/clock.ts";
import { startProxy } from "../support/proxy.ts";
import { join, look, send, startRooms } from "./support/room.ts";
import { serveSite } from "./support/site.ts";
import { engines, launch } from "./support/webdriver.ts";

const CUTS = 3;
const site = await serveSite();
after(site.stop);

async function loadClassicScript(src: string) {
  const script = document.head.appendChild(Object.assign(document.createElement("script"), { src }));
  await new Promise((resolve, reject) => Object.assign(script, { onload: resolve, onerror: reject }));
}

for (const engine of engines) {
  test(engine, async (t) => {
    const browser = await launch(engine);
    t.after(browser.stop);
    const player = async () => (await browser.run(look))[0];
    const builds = {
      tickwire: () => browser.goTo(site.pageOf("tickwire")),
      "tickwire/slim": () => browser.goTo(site.pageOf("tickwire/slim")),
      "the classic script": async () => {
        await browser.goTo(site.pageOf("data:text/javascript,"));
        await browser.run(loadClassicScript, "/dist/tickwire.global.js");
      },
    };

    for (const [build, load] of Object.entries(builds)) {
      await t.test(`${build} resumes through cuts with nothing lost`, async (t) => {
        const room = await (await startRooms(t))("main");
        const proxy = await startProxy(room.url);
        t.after(proxy.stop);
        await load();
        await browser.run(join, { url: proxy.url, resume: true, reconnect: { minDelay: 10, maxDelay: 50 } });

        for (let cut = 1; cut <= CUTS; cut++) {
          await browser.run(send, 50);
          proxy.swallow();
          await browser.run(send, 50);
          proxy.cut();
          await until(async () => (await player()).echoes.length >= cut * 100);
        }
        const { echoes, events } = await player();
        assert.deepEqual(echoes, [...Array(CUTS * 100).keys()]);
        assert.equal(events.filter((event) => event === "open").length, CUTS + 1);
        assert.deepEqual(room.news, ["joined"]);
      });
    }

    await t.test("a resuming player who goes to another page frees the seat", async (t) => {
      const room = await (await startRooms(t, ["--resume-grace", "600000"]))("main");
      await builds.tickwire();
      await browser.run(join, { url: room.url, resume: true });
      await builds["tickwire/slim"]();
      const deadline = Date.now() + 10_000;
      await until(() => room.news.includes("left") || Date.now() > deadline);
      assert.deepEqual(room.news, ["joined", "left"]);
    });
  });
}
