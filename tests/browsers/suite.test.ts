// The tests of tests/js, as they are, in each engine. One that needs Node is reported as skipped, with what it needs.
import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { join } from "node:path";
import { after, test } from "node:test";
import { bundleForPage } from "./support/bundle.ts";
import { ROOT, serveSite } from "./support/site.ts";
import { engines, launch } from "./support/webdriver.ts";

// Globals of the page.
declare const runTests, loading;

/** So that no change to a helper can have most tests skipped. */
const MIN_PASSED = 300;
const CANARY = "tests/browsers/support/canary.ts";
const files = globSync("tests/js/*.test.ts", { cwd: ROOT }).sort();

const site = await serveSite(await bundleForPage([CANARY, ...files].map((file) => join(ROOT, file))));
after(site.stop);

for (const engine of engines) {
  test(engine, async (t) => {
    const browser = await launch(engine);
    t.after(browser.stop);
    async function outcomesOf(file: string) {
      await browser.goTo(site.pageOf(`/${file.replace(/ts$/, "js")}`));
      return browser.run(async () => {
        await loading.catch((error) => globalThis.runTests ?? Promise.reject(error));
        return runTests(loading);
      });
    }

    await t.test("the runner notices every kind of failure", async () => {
      const outcomes = await outcomesOf(CANARY);
      assert.equal(outcomes.length, 9);
      for (const { name, error, needs } of outcomes) {
        assert.equal(needs ? "needs Node" : error ? "fails" : "passes", name.split(":")[0], name);
      }
    });

    let [passed, skipped] = [0, 0];
    for (const file of files) {
      await t.test(file, async (t) => {
        for (const { name, error, needs } of await outcomesOf(file)) {
          if (needs) skipped++;
          else if (!error) passed++;
          if (needs || error) await t.test(name, { skip: needs && `needs ${needs}` }, () => assert.fail(error));
        }
      });
    }
    t.diagnostic(`${engine} ${browser.version}: ${passed} tests passed, and ${skipped} need Node`);
    assert.ok(passed >= MIN_PASSED, `only ${passed} tests passed`);
  });
}
