// A blank page with an inspector, in a browser that lasts for the test file.
import assert from "node:assert/strict";
import { after } from "node:test";
import { launchBrowser, serveBlankPage } from "../../support/browser.ts";
import { until } from "../../support/clock.ts";
import { serveEcho } from "../../support/ws-server.ts";

const [browser, site] = await Promise.all([launchBrowser(), serveBlankPage()]);
after(() => Promise.all([browser.close(), site.stop()]));

/** A page with an inspector on a client of an echo server. */
export async function inspected(t, options = {}, device = {}) {
  const page = await browser.newPage(device);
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
      Object.assign(globalThis, { client, network, Chat, inspect, remove, keys: [] });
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
