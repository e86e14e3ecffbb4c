// The classic script as engines with older toolchains use it, with the manual's own samples.
import assert from "node:assert/strict";
import { copyFile, mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { after, test, type TestContext } from "node:test";
import { types } from "node:util";
import { createContext, runInContext } from "node:vm";
import { WebSocket } from "ws";
import { launchBrowser } from "../support/browser.ts";
import { until } from "../support/clock.ts";
import { startArena, startRelay } from "../support/process.ts";
import { refusedUrl } from "../support/ws-server.ts";
import { greet } from "./game/src/greet.js";
import { serveAdder } from "./support/adder.ts";
import { sampleOf } from "./support/manual.ts";
import { newGame, pack, ROOT, run, tool } from "./support/project.ts";
import { openRoom } from "./support/room.ts";

// A global of the page.
declare const tickwire;

const [game, browser] = await Promise.all([pack().then(newGame), launchBrowser()]);
const relay = await startRelay(["--www", game, "--log", "warn"]);
after(() => Promise.all([browser.close(), relay.stop()]));

const dist = (file: string) => join(game, "node_modules/tickwire/dist", file);
const exportsOf = async (file: string) => Object.keys(await import(dist(file)));
const script = await readFile(dist("tickwire.global.js"), "utf8");
await mkdir(join(game, "libs"));
await copyFile(dist("tickwire.global.js"), join(game, "libs/tickwire.global.js"));

/** Opens a page whose samples reach `server`. Gives it with the lines of its console, and its uncaught errors. */
async function openPage(t: TestContext, name: string, html: string, server = relay) {
  const head = '<!doctype html><meta charset="utf-8"><link rel="icon" href="data:,">';
  await writeFile(join(game, name), head + html.replace("127.0.0.1:8084", server.address));
  const page = await browser.newPage();
  t.after(() => page.close());
  const lines = [];
  page.on("console", (message) => lines.push(message.text())).on("pageerror", (error) => lines.push(String(error)));
  await page.goto(`${relay.url}/${name}`);
  return { page, lines };
}

test("the manual's page connects, and its global has the modules' exports", async (t) => {
  const { page } = await openPage(t, "classic.html", sampleOf("install.md", "The classic script"));
  await until(async () => (await relay.metric("connections")) === 1);
  assert.deepEqual(await page.evaluate(() => [tickwire, tickwire.formats].map((names) => Object.keys(names).sort())), [
    [...(await exportsOf("tickwire.js")), "formats"].sort(),
    await exportsOf("formats.js"),
  ]);
});

test("it adds one global and needs none to load, also when an engine wraps it in a function", () => {
  for (const code of [script, `(function () {${script}\n})();`]) {
    const globals = createContext();
    runInContext(code, globals);
    assert.deepEqual(Object.keys(globals), ["tickwire"]);
  }
});

test("the porting page's receiver logs in, compiled to ES5 by TypeScript 2.4", async (t) => {
  await writeFile(join(game, "login.ts"), sampleOf("porting-egret.md", "A module"));
  await run(game, [
    "node",
    tool("typescript2/bin/tsc"),
    "--target",
    "es5",
    "--lib",
    "es5,dom,es2015.promise",
    "login.ts",
  ]);
  const compiled = await readFile(join(game, "login.js"), "utf8");
  assert.match(compiled, /_super\.apply\(this, arguments\)/);

  const arena = await startArena(["--allow-origin", relay.url]);
  t.after(() => arena.stop());
  const html = `<script src="libs/tickwire.global.js"></script><script>${compiled}</script>`;
  const { lines } = await openPage(t, "egret.html", html, arena);
  await until(() => lines.length >= 2);
  assert.match(lines[0], /^logged in as player \d+$/);
  assert.match(lines[1], /UNKNOWN_COMMAND.*702/);
});

test("a receiver that was compiled to ES5 takes a name, and can be extended again", async () => {
  const source = `
    declare const tickwire: any;
    class Base extends tickwire.Receiver { constructor(public level: number) { super("shop"); } }
    class Shop extends Base { constructor() { super(7); } }
    class Mail extends tickwire.Receiver {}
    const shop = new Shop();
    JSON.stringify([shop.name, shop.level, shop instanceof tickwire.Receiver, new Mail().name, new tickwire.Receiver().name]);`;
  const { default: ts } = await import("typescript2");
  const compiled = ts.transpile(source, { target: ts.ScriptTarget.ES5 });
  assert.deepEqual(JSON.parse(runInContext(`${script}\n${compiled}`, createContext())), [
    "shop",
    7,
    true,
    "Mail",
    "Receiver",
  ]);
});

test("today's TypeScript knows the global's values and types", async () => {
  const source = `
    class Shop extends tickwire.Receiver {
      onPrice(r: tickwire.Reader): number { return r.readInt(); }
    }
    // @ts-expect-error: an address is no number
    new tickwire.Client({ url: 1 }).addReceiver(new Shop());
    new tickwire.Client(tickwire.formats.jsonRpc({ url: "ws://game.example" }));`;
  await writeFile(join(game, "shop.ts"), source);
  const flags = ["--noEmit", "--strict", "--skipLibCheck", "false", "--moduleDetection", "legacy"];
  await run(game, [join(ROOT, "node_modules/.bin/tsc"), ...flags, dist("tickwire.global.d.ts"), "shop.ts"]);
});

test("a preset of the global calls a JSON-RPC server", async (t) => {
  const url = await serveAdder(t);
  const { page } = await openPage(t, "preset.html", '<script src="libs/tickwire.global.js"></script>');
  const sum = await page.evaluate(async (url) => {
    await tickwire.init();
    const client = new tickwire.Client(tickwire.formats.jsonRpc({ url }));
    await client.connect();
    return client.request("add", [2, 3]);
  }, url);
  assert.equal(sum, 5);
});

/** A stand-in with the shape that WeChat documents, which like the real one takes no typed array. */
function connectSocket({ url, protocols }) {
  const socket = Object.assign(new WebSocket(url, protocols), { binaryType: "arraybuffer" });
  return {
    send({ data }) {
      assert.ok(types.isArrayBuffer(data));
      socket.send(data);
    },
    close: ({ code, reason }) => socket.close(code, reason),
    onOpen: (listener) => socket.on("open", () => listener({ header: {} })),
    onMessage: (listener) => socket.on("message", (data) => listener({ data })),
    onClose: (listener) => socket.on("close", (code, reason) => listener({ code, reason: String(reason) })),
    onError: (listener) => socket.on("error", ({ message }) => listener({ errMsg: message })),
  };
}

test("the mini-game sample plays with only the globals that the manual lists", async () => {
  const wasm = await readFile(dist("tickwire.wasm"));
  const runtime = createContext({
    ...{ TextEncoder, TextDecoder, setTimeout, clearTimeout, queueMicrotask, console },
    performance: { now: () => performance.now() },
    wx: { connectSocket },
    WXWebAssembly: { instantiate: (_path, imports) => WebAssembly.instantiate(wasm, imports) },
  });
  runInContext(
    "for (const name of ['WebAssembly', 'FinalizationRegistry', 'WeakRef']) delete globalThis[name]",
    runtime,
  );
  runInContext(`${script}\n${sampleOf("install.md", "Mini-game runtimes")}`, runtime);
  assert.equal(await greet(await runtime.connect(await openRoom(relay.wsUrl)), "mini"), "MINI");
  await assert.rejects(runtime.connect(await refusedUrl()), { code: "CONNECT_FAILED" });
});
