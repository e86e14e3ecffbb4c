// examples/shooter from the tarball: its own tests, and two real pages.
import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";
import { launchBrowser } from "../support/browser.ts";
import { copyExample, killAndRestore, serveExample } from "./support/example.ts";
import { ROOT, run } from "./support/project.ts";

const game = await copyExample("shooter");

test("its own tests pass", async () => {
  assert.match(await run(game, ["node", "--test"], { NODE_TEST_CONTEXT: undefined }), /pass 4\n/);
});

test("one flies and fires with keys and a mouse, and another with two thumbs, through a reload, a kill and a deploy", async (context) => {
  await run(game, ["node_modules/vite/bin/vite.js", "build"]);
  const [server, browser] = await Promise.all([serveExample(game), launchBrowser()]);
  context.after(() => Promise.all([browser.close(), server.stop()]));
  const complaints = [];
  const shoot = (page, name) => page.screenshot({ path: join(ROOT, `target/shooter-${name}.png`) });
  async function enter(name, options) {
    const page = await browser.newPage(options);
    page.on("pageerror", (error) => complaints.push(error.message));
    page.on("console", (message) => ["warning", "error"].includes(message.type()) && complaints.push(message.text()));
    await page.goto(server.url);
    await page.getByLabel("Your name").fill(name);
    await shoot(page, "door");
    await page.getByRole("button", { name: "Fly" }).click();
    await page.locator("#traffic", { hasText: "kB/s" }).waitFor();
    return page;
  }
  /** The camera follows the ship. */
  const cameraOf = (page) => page.evaluate(() => document.querySelector("canvas").getContext("2d").getTransform().e);
  async function fliesAndFires(page, steer) {
    const start = await cameraOf(page);
    // Towards the middle.
    await steer(start > -1000 ? 1 : -1);
    await page.getByText(/ of [4-9] shots hit/).waitFor();
    assert.ok(Math.abs((await cameraOf(page)) - start) > 50);
  }

  const ada = await enter("Ada", { viewport: { width: 1100, height: 680 } });
  await ada.locator("#latency").fill("150");
  await fliesAndFires(ada, async (way) => {
    await ada.mouse.move(800, 250);
    await ada.mouse.down();
    await ada.keyboard.down(way > 0 ? "KeyD" : "KeyA");
  });
  await shoot(ada, "desktop");

  const bob = await enter("<b>Bob</b>", { viewport: { width: 375, height: 667 }, hasTouch: true, isMobile: true });
  const screen = await bob.context().newCDPSession(bob);
  const touch = (type, way) =>
    screen.send("Input.dispatchTouchEvent", {
      type,
      touchPoints: [90, 290].map((x, id) => ({ id, x: x + 60 * way, y: 550 })),
    });
  await fliesAndFires(bob, (way) => touch("touchStart", 0).then(() => touch("touchMove", way)));
  await shoot(bob, "phone");
  await bob.close();

  // She is back in her ship with no first screen, and it answers to her keys.
  const fliesOn = async (page) => {
    await page.locator("body.playing #traffic", { hasText: "kB/s" }).waitFor();
    await fliesAndFires(page, (way) => Promise.all([page.mouse.down(), page.keyboard.down(way > 0 ? "KeyD" : "KeyA")]));
    await Promise.all([page.mouse.up(), page.keyboard.up("KeyD"), page.keyboard.up("KeyA")]);
  };
  await Promise.all([ada.mouse.up(), ada.keyboard.up("KeyD"), ada.keyboard.up("KeyA")]);
  await ada.reload();
  await fliesOn(ada);
  const restored = await killAndRestore(browser, ada);
  await restored.locator("body.playing").waitFor();
  await server.deploy(() => restored.getByText("Reconnecting").waitFor());
  await fliesOn(restored);
  assert.deepEqual(complaints, []);
});
