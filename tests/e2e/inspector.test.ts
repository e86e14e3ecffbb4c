import assert from "node:assert/strict";
import { after, test } from "node:test";
import { launchBrowser, serveBlankPage } from "../support/browser.ts";
import { until } from "../support/clock.ts";
import { serveEcho } from "../support/ws-server.ts";

const [browser, site] = await Promise.all([launchBrowser(), serveBlankPage()]);
after(() => Promise.all([browser.close(), site.stop()]));

// Globals of the page.
declare const client, network, Chat, remove, keys;

/** A page with an inspector on a client of an echo server. */
async function inspected(t, options = {}) {
  const page = await browser.newPage();
  const errors = [];
  page.on("pageerror", (error) => errors.push(error));
  t.after(() => page.close().then(() => assert.deepEqual(errors, [])));
  await page.goto(site.url);
  await page.evaluate(
    async (options) => {
      const { init, Client, Receiver, message } = await import("tickwire");
      const { inspect, simulate } = await import("/dist/devtools.js");
      await init();
      const network = simulate();
      const client = new Client({ socket: network, ...options });
      client.on("warning", () => undefined);
      client.on("error", reportError);
      const Chat = message("Chat", 5, { id: "u64", text: "string" });
      if (!options.format) client.addReceiver(new Receiver("lobby").handle(Chat, () => undefined));
      const messages = [message("Score", 7, { points: "i32" })];
      const remove = inspect(client, { network, names: { 6: "Ready", Done: 10 }, messages });
      Object.assign(globalThis, { client, network, Chat, remove, keys: [] });
      await client.connect();
    },
    { url: await serveEcho(t), ...options },
  );
  /** Waits for `count` rows, and gives their cells without the time, newest first. */
  async function rows(count) {
    await until(async () => (await page.locator(".row").count()) === count);
    return page
      .locator(".row")
      .evaluateAll((all) => all.map((row) => [...row.children].slice(1).map((cell) => cell.textContent)));
  }
  return { page, rows, press: (name) => page.getByRole("button", { name, exact: true }).click() };
}

test("a packet shows its direction, name, receiver, size, fields and hex, all as text", async (t) => {
  const { page, rows } = await inspected(t);
  await page.evaluate(() => client.send(Chat, { id: 9n, text: "<img src=x>" }));
  const contents = 'id: 9, text: "<img src=x>"';
  assert.deepEqual(await rows(2), [
    ["↓ in", "Chat 5", "lobby", "21 B", contents],
    ["↑ out", "Chat 5", "", "21 B", contents],
  ]);
  await page.locator(".row.in").click();
  assert.deepEqual(await page.locator("dt, dd").allTextContents(), ["id", "9", "text", '"<img src=x>"']);
  assert.match(
    await page.locator("pre").textContent(),
    /^0000 {2}(00 ){7}09 00 0b 3c 69 6d 67 20 73 {2}\.{10}<img s\n0010/,
  );
  assert.equal(await page.locator("img").count(), 0);
});

test("names and messages label the rest, and filter, pause and clear narrow the list", async (t) => {
  const { page, rows, press } = await inspected(t);
  await page.evaluate(() => [6, 7].map((cmd) => client.send(cmd, Uint8Array.of(1))));
  await rows(4);
  await page.getByLabel("Filter").fill("in rea");
  assert.deepEqual(await rows(1), [["↓ in", "Ready 6", "", "1 B", "01"]]);
  await page.getByLabel("Filter").fill("!6 !in");
  assert.match((await rows(1))[0][4], /^unreadable: Score\.points/);
  await page.getByLabel("Filter").fill("");
  await press("Pause");
  await page.evaluate(() => client.request(8).then(() => undefined));
  await press("Pause");
  await page.evaluate(() => client.send(9));
  assert.deepEqual(
    (await rows(6)).slice(0, 3).map((row) => row[1]),
    ["9", "9", "Score 7"],
  );
  await press("Clear");
  await rows(0);
  await page.evaluate(() => client.send(10));
  assert.equal((await rows(2))[0][1], "Done 10");
});

test("a JSON body shows as fields", async (t) => {
  const { page, rows } = await inspected(t, { format: "json" });
  await page.evaluate(() => client.send("move", { to: [1 / 3, 1798282559808.25] }));
  for (const row of await rows(2)) assert.match(row[4], /to\[0\]: 0\.33333, to\[1\]: 1798282559808\b/);
});

test("old packets go once there are too many, or too many bytes", async (t) => {
  const { page, rows, press } = await inspected(t, { maxOutbox: 1e7 });
  for (const [count, size] of [
    [1000, 0],
    [70, 60_000],
  ]) {
    await press("Clear");
    await page.getByLabel("Filter").fill("ready");
    await page.evaluate(() => client.send(6));
    await rows(2);
    await page.evaluate(
      ([count, size]) => {
        for (let i = 0; i < count; i++) client.send(8, new Uint8Array(size));
      },
      [count, size],
    );
    await rows(0);
    await until(() => page.evaluate(() => client.stats.received.packets === client.stats.sent.packets));
  }
});

test("the controls bend the network, and the graphs show it", async (t) => {
  const { page, press } = await inspected(t, { heartbeat: { cmd: 9, interval: 300 } });
  const reads = (selector, pattern) => until(async () => pattern.test(await page.locator(selector).textContent()));
  await page.getByRole("slider", { name: "Latency" }).fill("60");
  await page.getByRole("slider", { name: "Bandwidth" }).fill("20");
  assert.deepEqual(await page.evaluate(() => [network.latency, network.bandwidth]), [60, 10_000]);
  await reads("figcaption .trip", /^1[2-9]\d ms$/);
  await reads("figcaption .in", /^↓ [1-9]\d* B\/s$/);
  await page.evaluate(() => network.set({ jitter: 25 }));
  await until(async () => (await page.getByRole("slider", { name: "Jitter" }).inputValue()) === "25");
  await press("Stall");
  await reads(".status", /stalled/);
  await press("Cut");
  await reads(".status", /^closed/);
  await reads("figcaption .trip", /^$/);
});

test("the round trip is the latest of heartbeats and pings", async (t) => {
  const { page } = await inspected(t);
  const statuses = await page.evaluate(async () => {
    const { inspect } = await import("/dist/devtools.js");
    remove();
    const stats = { ...client.stats, roundTrip: 11 };
    let pong;
    inspect({ state: "open", stats, tap: () => () => {}, on: (_, listener) => ((pong = listener), () => {}) });
    const root = document.querySelector("tickwire-inspector").shadowRoot;
    const changes = [() => {}, () => pong({ sentAt: 0, receivedAt: 22 }), () => (stats.roundTrip = 33)];
    return changes.map((change) => {
      change();
      root.querySelector("details").ontoggle();
      return root.querySelector(".status").textContent;
    });
  });
  assert.deepEqual(statuses, ["open · 11 ms", "open · 22 ms", "open · 33 ms"]);
});

test("keys typed into it stay there, but a key held in the game is released", async (t) => {
  const { page, press } = await inspected(t);
  await page.evaluate(() => {
    for (const type of ["keydown", "keyup"]) {
      document.addEventListener(type, (event) => keys.push(`${type} ${event.key}`), true);
    }
  });
  await page.keyboard.down("w");
  await page.getByLabel("Filter").click();
  await page.keyboard.up("w");
  await page.keyboard.type("asd");
  assert.equal(await page.getByLabel("Filter").inputValue(), "asd");
  await press("Clear");
  await page.keyboard.press("e");
  assert.deepEqual(await page.evaluate(() => keys), ["keydown w", "keyup w", "keydown e", "keyup e"]);
});

test("it collapses, and can be removed twice and after the client's end", async (t) => {
  const { page } = await inspected(t);
  await page.locator("summary").click();
  assert.equal(await page.getByLabel("Filter").isVisible(), false);
  await page.evaluate(() => [client.destroy(), remove(), remove()]);
  assert.equal(await page.locator("tickwire-inspector").count(), 0);
});
