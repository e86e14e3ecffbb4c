// Games with rooms in TypeScript, installed from the tarball, with no Rust at hand.
import assert from "node:assert/strict";
import { cp, readFile, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { test } from "node:test";
import { launchBrowser } from "../support/browser.ts";
import { freePort } from "../support/free-port.ts";
import { startDaemon } from "../support/daemon.ts";
import { launch, startRelay } from "../support/process.ts";
import { newGame, pack, playInNode, ROOT, run, tool } from "./support/project.ts";
import { openRoom } from "./support/room.ts";

const tarball = await pack();
const ONLY_NODE = { PATH: dirname(process.execPath) };
const tsc = (game, ...files) =>
  run(game, [
    join(ROOT, "node_modules/.bin/tsc"),
    "--ignoreConfig",
    "--strict",
    "--noEmit",
    "--module",
    "nodenext",
    "--allowImportingTsExtensions",
    "--typeRoots",
    join(ROOT, "node_modules/@types"),
    "--types",
    "node",
    ...files,
  ]);

for (const entry of ["tickwire/rooms", "tickwire/slim/rooms"]) {
  test(`with ${entry}, two pages meet by a code, and their turn is written to SQLite`, async (t) => {
    const game = await newGame(tarball);
    await cp(join(import.meta.dirname, "card-game"), game, { recursive: true });
    const page = join(game, "game.ts");
    await writeFile(page, (await readFile(page, "utf8")).replace("tickwire/rooms", entry));
    await tsc(game, "server.ts", "game.ts");
    await run(game, [tool("vite/bin/vite.js"), "build"]);
    const [server, browser] = await Promise.all([launch("node", ["server.ts"], ONLY_NODE, game), launchBrowser()]);
    t.after(() => Promise.all([browser.close(), server.stop()]));

    const [ada, bob] = [await browser.newPage(), await browser.newPage()];
    await ada.goto(`${server.url}/?name=ada`);
    const code = await ada.locator("#code:not(:empty)").innerText();
    await bob.goto(`${server.url}/join/${code.toLowerCase()}?name=bob`);
    await bob.locator("#code:not(:empty)").waitFor();
    await bob.getByRole("button", { name: "Play the 7" }).click();
    await bob.getByText("NOT_YOUR_TURN", { exact: true }).waitFor();
    await ada.getByRole("button", { name: "Play the 7" }).click();
    await Promise.all([ada.getByText("turn 1 is saved").waitFor(), bob.getByText("ada played the 7").waitFor()]);
    // The inspector names the message, and its fields.
    await bob.waitForFunction(() =>
      [...document.querySelectorAll("*")].some(({ shadowRoot }) =>
        /played.*name.*ada.*card.*7/s.test(shadowRoot?.textContent),
      ),
    );

    using database = new DatabaseSync(join(game, "turns.db"));
    assert.deepEqual(database.prepare("select * from turns").all().map(Object.values), [[code, "ada", 7]]);
  });
}

test("the manual's game and its test pass the compiler, and run under node:test and Vitest", async (t) => {
  const game = await newGame(tarball);
  const port = await freePort();
  for (const page of ["rooms.md", "testing.md"]) {
    const text = await readFile(join(ROOT, "docs", page), "utf8");
    for (const [, code, name] of text.matchAll(/^```ts\n(\/\/ ([\w.]+\.ts)[^]*?)^```$/gm)) {
      await writeFile(
        join(game, name),
        code.replace("] }).listen(8084)", '], store: false }).listen(8084, "127.0.0.1")').replace("8084", `${port}`),
      );
    }
  }
  await tsc(game, "game.ts", "dice.test.ts");
  assert.match(await run(game, ["node", "dice.test.ts"], { NODE_TEST_CONTEXT: undefined }), /pass 1\n/);

  t.after(await startDaemon("node", [join(game, "server.ts")], port));
  await writeFile(join(game, "play.ts"), 'await import("./game.ts"); process.exit();');
  assert.match(await run(game, ["node", "play.ts"]), /^ada rolled (\d)\ntogether \1$/);

  const suite = join(game, "dice.test.ts");
  await writeFile(suite, (await readFile(suite, "utf8")).replace('import { test } from "node:test";', ""));
  for (const pool of ["forks", "threads"]) {
    assert.match(await run(game, [tool(".bin/vitest"), "run", "--globals", "--pool", pool]), /Tests +1 passed/);
  }
});

test("without an addon for the platform, the server says what to do, and the client still works", async (t) => {
  const [game, relay] = await Promise.all([newGame(tarball), startRelay()]);
  t.after(() => relay.stop());
  const listen = `const { Server } = await import("tickwire/server");
    await new Server({ rooms: [] }).listen(0, "127.0.0.1").catch(({ code, message }) => console.log(code, message));`;
  const addon = join(game, `node_modules/tickwire/dist/native/${process.platform}-${process.arch}.node`);
  for (const damage of [() => writeFile(addon, "for another system"), () => rm(addon)]) {
    await damage();
    assert.match(await run(game, ["node", "--input-type=module", "--eval", listen]), /^INIT_FAILED .*scripts\/pack/s);
  }
  assert.equal(await playInNode(game, "slim", await openRoom(relay.wsUrl)), "SLIM");
});
