// The inspector under fingers, a mouse and keys: picking a packet, leaving the game its keys, and going away.
import assert from "node:assert/strict";
import { test } from "node:test";
import { until } from "../support/clock.ts";
import { assertInSight, centreOf, SCREENS, touchscreen } from "./support/screen.ts";
import { inspected } from "./support/inspector.ts";

// Globals of the page.
declare const client, network, inspect, remove, keys;

const conditions = (page) => page.evaluate(() => [network.latency, network.jitter, network.bandwidth, network.stalled]);
const opened = async (page) => (await page.locator(".detail .bar span").textContent()).split(" ")[0];

async function withPackets(t, device) {
  const rig = await inspected(t, {}, device);
  await rig.page.getByLabel("Filter").fill("out");
  await rig.page.evaluate(() => Array.from({ length: 30 }, (_, i) => client.send(100 + i)));
  await rig.rows(30);
  return rig;
}

const recordKeys = (page) =>
  page.evaluate(() => {
    for (const type of ["keydown", "keyup"]) {
      document.addEventListener(type, (event) => keys.push(`${type} ${event.key}`), true);
    }
  });

for (const [name, screen] of Object.entries(SCREENS)) {
  test(`${name}: a tap opens the packet under the finger`, async (t) => {
    const { page } = await withPackets(t, { ...screen, hasTouch: true });
    const frame = await page.locator(".frame").boundingBox();
    for (const nth of [0, 1, 2]) {
      const { x, y } = await centreOf(page.locator(".row").nth(nth));
      await page.touchscreen.tap(x, y);
      assert.equal(await opened(page), String(129 - nth));
      assert.deepEqual(await page.locator(".frame").boundingBox(), frame);
      await assertInSight(page.getByRole("button", { name: "Close inspector" }));
      await page.getByRole("button", { name: "Back" }).tap();
    }
  });
}

test("a swipe scrolls the list, and opens nothing", async (t) => {
  const { page } = await withPackets(t, SCREENS.phone);
  const [touch, { x, y }] = [await touchscreen(page), await centreOf(page.locator(".rows"))];
  await touch("touchStart", { x, y });
  for (const up of [20, 40, 60]) await touch("touchMove", { x, y: y - up });
  await touch("touchEnd");
  await until(() => page.locator(".rows").evaluate((list) => list.scrollTop > 0));
  assert.equal(await page.locator(".detail").isVisible(), false);
});

test("a click opens the packet that was pressed, though the list moves on, and a key the one in focus", async (t) => {
  const { page, rows } = await withPackets(t, {});
  const { x, y } = await centreOf(page.locator(".row").nth(1));
  await page.mouse.move(x, y);
  await page.mouse.down();
  await page.evaluate(() => Array.from({ length: 200 }, (_, i) => client.send(200 + i)));
  await page.evaluate(() =>
    document.querySelector("tickwire-inspector").shadowRoot.querySelector("details").ontoggle(),
  );
  await page.mouse.up();
  assert.equal(await opened(page), "128");
  await rows(100);
  await page.locator(".row").nth(2).press("Enter");
  assert.equal(await opened(page), "397");
});

test("keys typed into it stay there, but a key held in the game is released", async (t) => {
  const { page, press } = await inspected(t);
  await recordKeys(page);
  await page.keyboard.down("w");
  await page.getByLabel("Filter").click();
  await page.keyboard.up("w");
  await page.keyboard.type("asd");
  assert.equal(await page.getByLabel("Filter").inputValue(), "asd");
  await press("Clear");
  await page.keyboard.press("e");
  assert.deepEqual(await page.evaluate(() => keys), ["keydown w", "keyup w", "keydown e", "keyup e"]);
});

test("the game has its keys after a click or tap on any control, or on the game", async (t) => {
  const { page } = await inspected(t, {}, { hasTouch: true });
  await recordKeys(page);
  await page.evaluate(() => addEventListener("mousedown", (event) => event.preventDefault()));
  async function assertGameHasKeys(message) {
    await page.keyboard.press("w");
    assert.deepEqual(await page.evaluate(() => keys.splice(0)), ["keydown w", "keyup w"], message);
  }
  for (const how of ["click", "tap"]) {
    for (const control of ["text=Latency", "[aria-label=Jitter]", "text=Pause"]) {
      await page.locator(control)[how]();
      await assertGameHasKeys(`${how} on ${control}`);
    }
  }
  await page.getByLabel("Filter").click();
  await page.mouse.click(10, 10);
  await assertGameHasKeys("click on the game");
});

test("closing undoes what its controls set, and nothing that the game set", async (t) => {
  const { page, press } = await inspected(t);
  const slide = (name, value) => page.getByRole("slider", { name }).fill(value);
  await page.evaluate(() => network.set({ latency: 20 }));
  for (const latency of ["300", "400"]) await slide("Latency", latency);
  await slide("Jitter", "50");
  await slide("Bandwidth", "0");
  await press("Stall");
  await page.evaluate(() => network.set({ jitter: 7 }));
  assert.deepEqual(await conditions(page), [400, 7, 100, true]);
  await press("Close inspector");
  assert.equal(await page.locator("tickwire-inspector").count(), 0);
  assert.deepEqual(await conditions(page), [20, 7, Infinity, false]);

  await page.evaluate(() => [network.set({ latency: 400 }), network.stall(), remove(), inspect(client, { network })()]);
  assert.deepEqual(await conditions(page), [400, 7, Infinity, true]);
});

test("Escape clears the filter, or else collapses the overlay to a badge that tells of a stall", async (t) => {
  const { page, press } = await inspected(t);
  const filter = page.getByLabel("Filter");
  await press("Stall");
  await filter.fill("in");
  await page.keyboard.press("Escape");
  assert.deepEqual([await filter.inputValue(), await filter.isVisible()], ["", true]);
  await page.keyboard.press("Escape");
  assert.equal(await filter.isVisible(), false);
  await assertInSight(page.getByText("stalled"));

  await page.locator("summary").click();
  assert.equal(await filter.isVisible(), true);
  await recordKeys(page);
  await page.keyboard.press("Escape");
  assert.equal(await filter.isVisible(), false);
  assert.deepEqual(await page.evaluate(() => keys), ["keydown Escape", "keyup Escape"]);
});

test("it fills a container, and tells the game only when the user closes it", async (t) => {
  const { page, press } = await inspected(t);
  await page.evaluate(() => {
    remove();
    document.body.style.cssText = "margin: 10px; width: 400px; height: 300px";
  });
  const open = () =>
    page.evaluateHandle(() => inspect(client, { container: document.body, onClose: () => keys.push("closed") }));
  await open();
  assert.deepEqual(await page.locator(".frame").boundingBox(), { x: 10, y: 10, width: 400, height: 300 });
  await press("Close inspector");
  await open();
  await page.keyboard.press("Escape");
  await (await open()).evaluate((remover) => remover());
  await page.keyboard.press("Escape");
  assert.equal(await page.locator("tickwire-inspector").count(), 0);
  assert.deepEqual(await page.evaluate(() => keys), ["closed", "closed"]);
});

test("a bad container or onClose is refused", async (t) => {
  const { page } = await inspected(t);
  const codes = await page.evaluate(() =>
    [{ container: null }, { container: "#dock" }, { container: document.body, collapsed: true }, { onClose: 1 }].map(
      (options) => {
        try {
          return inspect(client, options);
        } catch (error) {
          return error.code;
        }
      },
    ),
  );
  assert.deepEqual(codes, Array(4).fill("BAD_OPTION"));
});

test("it collapses, and can be removed twice and after the client's end", async (t) => {
  const { page } = await inspected(t);
  await page.locator("summary").click();
  assert.equal(await page.getByLabel("Filter").isVisible(), false);
  await page.evaluate(() => [client.destroy(), remove(), remove()]);
  assert.equal(await page.locator("tickwire-inspector").count(), 0);
});
