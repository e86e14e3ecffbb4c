import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "../support/clock.ts";
import { inspected } from "./support/inspector.ts";

// Globals of the page.
declare const client, network, Chat, inspect, remove;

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

test("hidden packets push out other hidden ones, by count or by bytes, but none that is listed", async (t) => {
  const { page, rows, press } = await inspected(t, { maxOutbox: 1e7 });
  const filter = page.getByLabel("Filter");
  for (const [count, size] of [
    [1000, 0],
    [70, 60_000],
  ]) {
    await press("Clear");
    await filter.fill("ready");
    await page.evaluate(
      ([count, size]) => {
        for (const cmd of [6, 10]) client.send(cmd);
        for (let i = 0; i < count; i++) client.send(8, new Uint8Array(size));
        client.send(6);
      },
      [count, size],
    );
    await until(() => page.evaluate(() => client.stats.received.packets === client.stats.sent.packets));
    await rows(4);
    await filter.fill("read out");
    await rows(2);
    await filter.fill("done");
    await rows(0);
    await filter.fill("8 in");
    assert.ok((await page.locator(".row").count()) > 10);
  }
});

test("the list holds the newest 100 matches", async (t) => {
  const { page, rows } = await inspected(t);
  await page.getByLabel("Filter").fill("out");
  await page.evaluate(() => Array.from({ length: 150 }, (_, i) => client.send(100 + i)));
  const listed = await rows(100);
  assert.deepEqual([listed[0][1], listed[99][1]], ["249", "150"]);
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
  await reads(".impairment", /^slowed$/);
  await press("Stall");
  await reads(".impairment", /^stalled$/);
  await press("Cut");
  await reads(".status", /^closed/);
  await reads("figcaption .trip", /^$/);
});

test("the round trip is the latest of heartbeats and pings", async (t) => {
  const { page } = await inspected(t);
  const statuses = await page.evaluate(() => {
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
