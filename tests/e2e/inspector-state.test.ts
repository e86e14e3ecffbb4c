import assert from "node:assert/strict";
import { test } from "node:test";
import { map, protocol } from "tickwire/protocol";
import { defineRoom, Server } from "tickwire/server";
import { launchBrowser, serveBlankPage } from "../support/browser.ts";

test("the inspector shows a room's state as text, and what each member costs", async (t) => {
  const Game = protocol("game", { state: { title: "string", things: map("u32", { x: "f64" }) } });
  const game = defineRoom(Game, {
    create: () => ({ title: "<img src=x>", things: new Map([[7, { x: 0 }]]) }),
    setup: (room) => room.tick({ hz: 20 }, () => (room.state.things.get(7).x = room.random())),
  });
  const server = new Server({ store: false, rooms: [game] });
  const [{ port }, site, browser] = await Promise.all([
    server.listen(0, "127.0.0.1"),
    serveBlankPage(),
    launchBrowser(),
  ]);
  t.after(() => Promise.all([browser.close(), site.stop(), server.close()]));
  const page = await browser.newPage({ viewport: { width: 640, height: 620 } });
  await page.goto(site.url);
  await page.evaluate(async (url) => {
    const modules = await Promise.all(["protocol", "rooms", "devtools"].map((name) => import(`/dist/${name}.js`)));
    const { map, protocol, Lobby, inspect } = Object.assign({}, ...modules);
    const Game = protocol("game", { state: { title: "string", things: map("u32", { x: "f64" }) } });
    inspect(await new Lobby(Game, { url }).create());
  }, `ws://127.0.0.1:${port}`);

  const [title, things] = [0, 1].map((index) => page.locator(".state details").nth(index));
  await things.getByText(/^[1-9]\d+ B\/s$/).waitFor();
  await things.locator("summary").click();
  await things.getByText("[7].x").waitFor();
  assert.match((await title.locator("span").allTextContents()).join("|"), /^title\|"<img src=x>"\|0 B\/s\|1\d B$/);
  assert.equal(await page.locator("img").count(), 0);
  await page.screenshot({ path: "target/inspector-state.png" });
});
