import assert from "node:assert/strict";
import { appendFile, copyFile, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { after, test, type TestContext } from "node:test";
import { launchBrowser } from "../support/browser.ts";
import { startRelay } from "../support/process.ts";
import { sampleOf } from "./support/manual.ts";
import { playInBrowser } from "./support/page.ts";
import { newGame, pack, ROOT, run, tool } from "./support/project.ts";
import { openRoom } from "./support/room.ts";
import { startVite } from "./support/vite.ts";

const ANSWERS = { full: "FULL AT 42", slim: "SLIM", worker: "FULL AT 42, SLIM" };

const [tarball, relay, browser] = await Promise.all([pack(), startRelay(), launchBrowser()]);
after(() => Promise.all([browser.close(), relay.stop()]));
const room = await openRoom(relay.wsUrl);

async function serve(t: TestContext, folder: string): Promise<string> {
  const site = await startRelay(["--www", folder, "--log", "warn"]);
  t.after(() => site.stop());
  return site.url;
}

async function assertPlays(site: string, answers: Record<string, string> = ANSWERS) {
  const heard = {};
  for (const module of Object.keys(answers)) heard[module] = await playInBrowser(browser, site, module, room);
  assert.deepEqual(heard, answers);
}

/** A production build must leave slim's wasm in a file, and not take the copy that is inlined for development. */
async function assertBuildPlays(t: TestContext, game: string) {
  const files = await readdir(join(game, "dist"), { recursive: true });
  const wasm = files.filter((file) => file.endsWith(".wasm"));
  const site = await serve(t, join(game, "dist"));
  await assertPlays(site);
  await Promise.all(wasm.map((file) => rm(join(game, "dist", file))));
  assert.match(await playInBrowser(browser, site, "slim", room), /answered 404/);
}

/** Writes the game's page anew, with other scripts. */
async function writePage(game: string, path: string, scripts: string) {
  const page = await readFile(join(game, "index.html"), "utf8");
  await writeFile(join(game, path), page.replace(/<script.*/, scripts));
}

// Each version bundles dependencies ahead of time in its own way: 7 with esbuild, 8 with Rolldown.
for (const [version, vite] of [
  [7, tool("vite7/bin/vite.js")],
  [8, tool("vite/bin/vite.js")],
]) {
  test(`Vite ${version}'s dev server`, async (t) => {
    await assertPlays(await startVite(t, await newGame(tarball), vite));
  });

  test(`Vite ${version}'s build`, async (t) => {
    const game = await newGame(tarball);
    await run(game, ["node", vite, "build"]);
    await assertBuildPlays(t, game);
  });
}

test("webpack", async (t) => {
  const game = await newGame(tarball);
  await run(game, [tool(".bin/webpack"), "--mode", "production"]);
  await writePage(game, "dist/index.html", '<script type="module" src="main.js"></script>');
  await assertBuildPlays(t, game);
});

test("esbuild, which copies no file that a URL names, so slim says what it lacks", async (t) => {
  const game = await newGame(tarball);
  const esbuild = join(ROOT, "node_modules/.bin/esbuild");
  await run(game, [esbuild, "src/index.js", "src/worker.js", "--bundle", "--format=esm", "--outdir=dist"]);
  await writePage(game, "dist/index.html", '<script type="module" src="index.js"></script>');
  const site = await serve(t, join(game, "dist"));
  await assertPlays(site, { full: ANSWERS.full });
  assert.match(await playInBrowser(browser, site, "slim", room), /tickwire\.wasm answered 404.*Give init\(\) the/s);

  await copyFile(join(game, "node_modules/tickwire/dist/tickwire.wasm"), join(game, "dist/tickwire.wasm"));
  await assertPlays(site);
});

test("esbuild's classic script, which has no import.meta", async (t) => {
  const game = await newGame(tarball);
  await run(game, [join(ROOT, "node_modules/.bin/esbuild"), "src/index.js", "--bundle", "--outdir=dist"]);
  await writePage(game, "dist/index.html", '<script src="index.js"></script>');
  const site = await serve(t, join(game, "dist"));
  await assertPlays(site, { full: ANSWERS.full });
  assert.match(await playInBrowser(browser, site, "slim", room), /Give init\(\) the address/);
});

test("the manual's import map, with no bundler", async (t) => {
  const game = await newGame(tarball);
  const map = sampleOf("install.md", "Without a bundler");
  await writePage(game, "index.html", map.replace("game.js", "src/index.js"));
  // Every name in the map loads, with all that it imports in turn.
  const names = Object.keys(JSON.parse(/\{.*\}/s.exec(map)[0]).imports);
  await appendFile(join(game, "src/full.js"), names.map((name) => `import "${name}";`).join("\n"));
  await assertPlays(await serve(t, game), { full: ANSWERS.full });
});

test("a plain module script and its worker, with no bundler", async (t) => {
  const game = await newGame(tarball);
  // A worker gets no import map, so the modules name the package's files.
  for (const file of ["full", "slim"].map((module) => join(game, `src/${module}.js`))) {
    const source = await readFile(file, "utf8");
    await writeFile(file, source.replace(/"(?:tickwire\/)?(\w+)";/g, '"/node_modules/tickwire/dist/$1.js";'));
  }
  await assertPlays(await serve(t, game));
});
