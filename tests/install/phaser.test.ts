import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import type { Page } from "playwright-core";
import { launchBrowser } from "../support/browser.ts";
import { until } from "../support/clock.ts";
import { startRelay } from "../support/process.ts";
import { copyExample } from "./support/example.ts";
import { ROOT, run } from "./support/project.ts";

const HULL = [0xff, 0xb3, 0x47];
const MOVE = 1;

async function buildExample(): Promise<string> {
  const folder = await copyExample("phaser");
  await run(folder, ["node_modules/vite/bin/vite.js", "build"]);
  return join(folder, "dist");
}

const [site, browser] = await Promise.all([
  buildExample().then((dist) => startRelay(["--www", dist])),
  launchBrowser(),
]);
after(() => Promise.all([browser.close(), site.stop()]));

/** Whether a ship is drawn at this point. */
async function showsShip(page: Page, x: number, y: number): Promise<boolean> {
  const png = await page.screenshot({ clip: { x, y, width: 1, height: 1 } });
  const pixel = await page.evaluate(async (png) => {
    const context = new OffscreenCanvas(1, 1).getContext("2d");
    context.drawImage(await createImageBitmap(new Blob([Uint8Array.from(png)])), 0, 0);
    return [...context.getImageData(0, 0, 1, 1).data];
  }, Array.from(png));
  return HULL.every((channel, index) => Math.abs(channel - pixel[index]) < 8);
}

test("the Phaser example holds a move while its scene loads, and plays", async (t) => {
  const relay = await startRelay();
  t.after(() => relay.stop());
  const complaints: string[] = [];
  const [first, second] = await Promise.all(
    [1, 2].map(() => browser.newPage({ viewport: { width: 800, height: 500 } })),
  );
  for (const page of [first, second]) {
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("console", (message) => void (/tickwire/i.test(message.text()) && complaints.push(message.text())));
  }
  const address = `${site.url}/?server=${relay.wsUrl}`;
  async function flyTo(page: Page, x: number, y: number) {
    await until(async () => {
      await page.mouse.click(x, y);
      return showsShip(page, x, y);
    });
  }

  await first.goto(address);
  await flyTo(first, 60, 440);

  // The second player's ship loads only after the first player's position has come, which is sent once.
  const moveArrived = Promise.withResolvers();
  second.on("websocket", (socket) =>
    socket.on("framereceived", ({ payload }: { payload: Buffer }) => {
      if (payload.length >= 16 && payload.readUInt16BE(payload.length - 14) === MOVE) moveArrived.resolve();
    }),
  );
  await second.route("**/ship.svg", (route) => moveArrived.promise.then(() => route.continue()));
  await second.goto(address);
  await until(() => showsShip(second, 60, 440));

  await flyTo(second, 740, 70);
  await until(() => showsShip(first, 740, 70));
  await first.screenshot({ path: join(ROOT, "target/phaser.png") });
  await second.close();
  await until(async () => !(await showsShip(first, 740, 70)));

  // The lobby is back once the server has gone.
  await relay.stop();
  await until(async () => !(await showsShip(first, 60, 440)));
  await first.screenshot({ path: join(ROOT, "target/phaser-lobby.png") });
  assert.deepEqual(complaints, []);
});
