import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { join } from "node:path";
import { after, test } from "node:test";
import { startRelay } from "../support/process.ts";
import { refusedUrl } from "../support/ws-server.ts";
import { ENTRY_POINTS, newGame, pack, playInNode, ROOT, run, tool } from "./support/project.ts";
import { openRoom } from "./support/room.ts";

const [tarball, relay] = await Promise.all([pack(), startRelay()]);
after(() => relay.stop());
const [game, room] = await Promise.all([newGame(tarball), openRoom(relay.wsUrl)]);
const node = (script: string) => run(game, ["node", "--input-type=module", "--eval", script]);

test("Node runs every entry point, and slim reads its wasm from the disk", async () => {
  assert.equal(await playInNode(game, "full", room), "FULL AT 42");
  assert.equal(await playInNode(game, "slim", room), "SLIM");
});

test("slim takes a file: address in Node, and names a file that is missing", async () => {
  const output = await node(`
    import { init } from "tickwire/slim";
    await init(new URL("file:///no/such.wasm")).catch((error) => console.log(error.code, error.message));
    await init(import.meta.resolve("tickwire/tickwire.wasm"));
    console.log(await (await import("./src/slim.js")).play("${room}"));`);
  assert.match(output, /^INIT_FAILED .*ENOENT.*such\.wasm.*\nGive init\(\) .*\nSLIM$/);
});

test("slim's instantiate function needs none of the globals that a mini-game runtime lacks", async () => {
  const output = await node(`
    import { readFileSync } from "node:fs";
    import { createRequire } from "node:module";
    const Socket = createRequire("${join(ROOT, "package.json")}")("ws");
    const runtime = WebAssembly;
    for (const name of ["WebAssembly", "URL", "Response", "fetch", "WebSocket", "MessageChannel"]) delete globalThis[name];
    const { Client, init } = await import("tickwire/slim");
    const { greet } = await import("./src/greet.js");
    await init((imports) => runtime.instantiate(readFileSync("node_modules/tickwire/dist/tickwire.wasm"), imports));
    console.log(await greet(new Client({ url: "${room}", socket: (url) => new Socket(url) }), "mini"));`);
  assert.equal(output, "MINI");
});

for (const [flags, frame] of [
  [[], /\/tickwire\/dist\/tickwire\.js:\d+/],
  [["--enable-source-maps"], /\n +at .*\/node_modules\/tickwire\/js\/[\w/-]+\.ts:\d+/],
]) {
  test(`an uncaught error is short and names the address, in ${["node", ...flags].join(" ")}`, async () => {
    const url = await refusedUrl();
    const script = `import { Client, init } from "tickwire"; await init(); await new Client({ url: "${url}" }).connect();`;
    const { status, stderr } = spawnSync("node", [...flags, "--input-type=module"], {
      cwd: game,
      input: script,
      encoding: "utf8",
    });
    assert.equal(status, 1);
    assert.match(stderr, new RegExp(`TickwireError.*${url}`));
    assert.match(stderr, frame);
    assert.ok(stderr.length < 3000, stderr);
  });
}

test("CommonJS can require it, and gets the module that import does", async () => {
  const script = `
    const { Client, init } = require("tickwire");
    for (const entry of ${JSON.stringify(ENTRY_POINTS)}) {
      const required = require(entry);
      import(entry).then((imported) => require("node:assert").equal(imported, required));
    }
    const { greet } = require("./src/greet.js");
    init().then(() => greet(new Client({ url: "${room}" }), "required")).then(console.log);`;
  assert.equal(await run(game, ["node", "--input-type=commonjs", "--eval", script]), "REQUIRED");
});

test("importing it, as server-side rendering does, starts nothing and leaves no trace", async () => {
  const output = await node(`
    const touched = [];
    const watched = ["window", "document", "self", "location", "navigator", "WebAssembly", "WebSocket", "fetch"];
    watched.push("TextDecoder", "TextEncoder", "setTimeout", "setInterval", "MessageChannel", "addEventListener");
    for (const name of watched) {
      Object.defineProperty(globalThis, name, { get: () => void touched.push(name) });
    }
    const before = Reflect.ownKeys(globalThis);
    for (const entry of ${JSON.stringify(ENTRY_POINTS)}) await import(entry);
    const added = Reflect.ownKeys(globalThis).filter((key) => !before.includes(key));
    console.log(JSON.stringify({ touched, added }));`);
  assert.deepEqual(JSON.parse(output), { touched: [], added: [] });
});

test("Vite's build for the server runs", async () => {
  await run(game, [tool("vite/bin/vite.js"), "build", "--ssr", "src/full.js", "--outDir", "ssr"]);
  assert.equal(await node(`console.log(await (await import("./ssr/full.js")).play("${room}"));`), "FULL AT 42");
});

for (const [module, resolution] of [
  ["nodenext", "nodenext"],
  ["esnext", "bundler"],
]) {
  test(`its types pass tsc --strict, resolved as ${resolution}`, async () => {
    const strict = ["--strict", "--exactOptionalPropertyTypes", "--skipLibCheck", "false", "--target", "es2020"];
    const modules = ["--module", module, "--moduleResolution", resolution];
    await run(game, [join(ROOT, "node_modules/.bin/tsc"), ...strict, ...modules, "src/typed.ts"]);
    assert.equal(await playInNode(game, "typed", room), "TYPED");
  });
}

test("publint has no warning", async () => {
  assert.match(await run(game, [tool(".bin/publint"), "run", tarball, "--strict", "--level", "warning"]), /All good/);
});

test("are-the-types-wrong finds no problem", async () => {
  // The wasm is a file, not a module.
  const exceptions = ["--exclude-entrypoints", "tickwire.wasm"];
  assert.match(await run(game, [tool(".bin/attw"), tarball, ...exceptions]), /No problems found/);
});
