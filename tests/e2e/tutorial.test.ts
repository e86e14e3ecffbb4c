// Follows docs/tutorial.md to the letter, outside the checkout. Only the checkout's path and the port are filled in.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { appendFileSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { launchBrowser } from "../support/browser.ts";
import { until } from "../support/clock.ts";

const ROOT = join(import.meta.dirname, "../..");
const ORANGE = [255, 165, 0];
const CYAN = [0, 255, 255];

/** Runs each shell block and appends each other block to its file. The last block starts the server, whose URL this gives. */
async function followTutorial(t) {
  const markdown = readFileSync(join(ROOT, "docs/tutorial.md"), "utf8").replaceAll("/path/to/tickwire", '"$TICKWIRE"');
  const blocks = Array.from(markdown.matchAll(/^```(.*)\n([^]*?)\n```$/gm), ([, info, code]) => ({ info, code }));
  const serve = blocks.pop();
  const folder = mkdtempSync(join(tmpdir(), "tickwire-tutorial-"));
  t.after(() => rmSync(folder, { recursive: true }));
  // `npm test` passes on settings that would point npm back at the checkout.
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith("npm_"));
  // The install takes dist/ as it was built, and needs no registry.
  const npm = { npm_config_ignore_scripts: "true", npm_config_offline: "true" };
  const env = { ...Object.fromEntries(inherited), ...npm, TICKWIRE: ROOT };

  let cwd = folder;
  for (const { info, code } of blocks) {
    if (info === "sh") {
      cwd = execFileSync("bash", ["-ec", `{ ${code}\n} >/dev/null; pwd`], { cwd, env, encoding: "utf8" }).trim();
    } else {
      const file = /file=(\S+)/.exec(info)?.[1] ?? assert.fail(`a block of ${info} names no file`);
      appendFileSync(join(cwd, file), `${code}\n`);
    }
  }

  const command = `exec ${serve.code} --listen 127.0.0.1:0`;
  const server = spawn("bash", ["-c", command], { cwd, env, stdio: ["ignore", "pipe", "inherit"] });
  const gone = once(server, "close");
  t.after(() => (server.kill("SIGKILL"), gone));
  for await (const line of createInterface({ input: server.stdout })) {
    const url = /listening on (\S+)/.exec(line)?.[1];
    if (url) return url;
  }
  assert.fail("the server ended before it listened");
}

/** The middle of the canvas's pixels of one colour, or null if there are none. */
function find(page, color) {
  return page.locator("body > canvas").evaluate((canvas, color) => {
    const { data, width } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
    let [x, y, count] = [0, 0, 0];
    for (let pixel = 0; pixel < data.length / 4; pixel++) {
      if (!color.every((value, channel) => data[pixel * 4 + channel] === value)) continue;
      [x, y, count] = [x + (pixel % width), y + Math.floor(pixel / width), count + 1];
    }
    return count ? { x: x / count, y: y / count } : null;
  }, color);
}

const isNear = (ball, x, y) => ball !== null && Math.hypot(ball.x - x, ball.y - y) < 2;

/** Steers a player into a corner, which no player starts near, and waits until both pages show it there. */
async function seenMoving(mover, watcher, keys, x, y) {
  assert.ok(!isNear(await find(watcher, CYAN), x, y));
  for (const key of keys) await mover.keyboard.down(key);
  await until(async () => isNear(await find(mover, ORANGE), x, y) && isNear(await find(watcher, CYAN), x, y));
  for (const key of keys) await mover.keyboard.up(key);
}

test("the tutorial leads from an empty folder to two players who see each other move", async (t) => {
  const url = await followTutorial(t);
  const browser = await launchBrowser();
  t.after(() => browser.close());
  const [first, second] = [await browser.newPage(), await browser.newPage()];
  const complaints = [];
  for (const page of [first, second]) {
    page.on("pageerror", (error) => complaints.push(error));
    page.on("console", (line) => /^(error|warning)$/.test(line.type()) && complaints.push(line.text()));
    await page.goto(url);
  }
  await until(async () => (await find(first, CYAN)) && (await find(second, CYAN)));
  await seenMoving(first, second, ["ArrowLeft", "ArrowUp"], 12, 12);
  await seenMoving(second, first, ["ArrowRight", "ArrowDown"], 468, 308);

  await first.locator("tickwire-inspector summary").click();
  await first.getByRole("button", { name: "Cut" }).click();
  await seenMoving(first, second, ["ArrowDown"], 12, 308);

  await second.close();
  await until(async () => (await find(first, CYAN)) === null);
  // Reading pixels, as only this test does, makes Chromium suggest an option.
  assert.deepEqual(
    complaints.filter((complaint) => !String(complaint).includes("willReadFrequently")),
    [],
  );
});
