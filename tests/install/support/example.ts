import { cp, readdir, symlink } from "node:fs/promises";
import { basename, join } from "node:path";
import type { Browser, Page } from "playwright-core";
import { launch } from "../../support/process.ts";
import { newGame, pack, ROOT, temporaryFolder } from "./project.ts";

/** A copy of an example, with the packed tickwire in place of its link to the checkout. */
export async function copyExample(name: string): Promise<string> {
  const [example, folder] = [join(ROOT, "examples", name), temporaryFolder()];
  await cp(example, folder, {
    recursive: true,
    filter: (path) => !["node_modules", "dist", ".tickwire"].includes(basename(path)),
  });
  await cp(join(await newGame(await pack()), "node_modules"), join(folder, "node_modules"), { recursive: true });
  for (const dependency of await readdir(join(example, "node_modules"))) {
    if (dependency === "tickwire" || dependency.startsWith(".")) continue;
    await symlink(join(example, "node_modules", dependency), join(folder, "node_modules", dependency));
  }
  return folder;
}

/** Runs an example's server in its own folder. */
export async function serveExample(game: string) {
  const start = (PORT: string) => launch("node", ["src/server.ts"], { ...process.env, PORT, HOST: "127.0.0.1" }, game);
  let server = await start("0");
  return {
    url: server.url,
    stop: () => server.stop(),
    async deploy(meanwhile: () => Promise<unknown>) {
      await server.stop();
      await meanwhile();
      server = await start(new URL(server.url).port);
    },
  };
}

/** Kills a tab's process, so that it says no goodbye, and opens it again as a browser does: with its sessionStorage. */
export async function killAndRestore(browser: Browser, page: Page): Promise<Page> {
  const [url, items] = [page.url(), await page.evaluate(() => Object.entries(sessionStorage))];
  const tab = await page.context().newCDPSession(page);
  await Promise.all([page.waitForEvent("crash"), void tab.send("Page.crash").catch(() => undefined)]);
  const restored = await browser.newPage({ viewport: page.viewportSize() });
  await restored.addInitScript((items) => items.forEach(([key, text]) => sessionStorage.setItem(key, text)), items);
  await restored.goto(url);
  return restored;
}
