// Follows docs/tutorial.md to the letter, outside the checkout. Only the checkout's path and the port are filled in.
import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { launchBrowser } from "../support/browser.ts";
import { until } from "../support/clock.ts";
import { edit, startDev } from "./support/dev.ts";
import { ROOT, run, temporaryFolder } from "./support/project.ts";

/** Runs each shell block but the last, and writes each other block to its file. Gives the game's folder. */
async function followTutorial() {
  const markdown = readFileSync(join(ROOT, "docs/tutorial.md"), "utf8").replaceAll("/path/to/tickwire", '"$TICKWIRE"');
  const blocks = Array.from(markdown.matchAll(/^```(.*)\n([^]*?)\n```$/gm), ([, info, code]) => ({ info, code }));
  assert.equal(blocks.pop().code, "npm run dev");
  const env = { npm_config_prefer_offline: "true", npm_config_audit: "false", NODE_TEST_CONTEXT: undefined };
  let folder = temporaryFolder();
  for (const { info, code } of blocks) {
    if (info === "sh") folder = await run(folder, ["bash", "-ec", `{ ${code}\n} >&2; pwd`], { ...env, TICKWIRE: ROOT });
    else writeFileSync(join(folder, /file=(\S+)/.exec(info)[1]), `${code}\n`);
  }
  return folder;
}

test("the tutorial leads from an empty folder to a game for two, which outlives a reload and an edit", async (context) => {
  const game = await followTutorial();
  const [dev, browser] = await Promise.all([startDev(context, game), launchBrowser()]);
  context.after(() => browser.close());
  const [x, o] = [await browser.newPage({ viewport: { width: 560, height: 500 } }), await browser.newPage()];
  const errors = [];
  for (const page of [x, o]) {
    page.on("pageerror", (error) => errors.push(error));
    await page.goto(dev.url);
    await page.getByText("You are").waitFor();
  }
  const click = (page, cell) => page.locator("main button").nth(cell).click();
  const place = async (page, cell) => {
    await page.getByText(page === x ? "X: X to play" : "O: O to play").waitFor();
    await click(page, cell);
    await page.locator("main button").nth(cell).getByText(/X|O/).waitFor();
  };

  await place(x, 0);
  await o.reload();
  await place(o, 3);
  await edit(game, "src/room.ts", "That square is taken.", "Try another.");
  await until(() => click(x, 3).then(() => x.getByText("Try another.").isVisible()));
  await x.screenshot({ path: join(ROOT, "target/tutorial.png") });
  for (const [move, cell] of [1, 4, 2].entries()) await place(move % 2 === 0 ? x : o, cell);
  await o.getByText("You are O: X wins").waitFor();

  await x.getByText("New game").click();
  await Promise.all([x.getByText("You are X: waiting").waitFor(), o.getByText("The game is over.").waitFor()]);
  assert.deepEqual(errors, []);
});
