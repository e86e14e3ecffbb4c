import assert from "node:assert/strict";
import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import { after, test, type TestContext } from "node:test";
import { launchBrowser } from "../support/browser.ts";
import { startRelay } from "../support/process.ts";
import { newGame, pack } from "./support/project.ts";
import { openRoom } from "./support/room.ts";

const DIST = "/node_modules/tickwire/dist";
const WASM = `${DIST}/tickwire.wasm`;
const TYPES = { ".js": "text/javascript", ".wasm": "application/wasm" };

const [game, relay, browser] = await Promise.all([pack().then(newGame), startRelay(), launchBrowser()]);
after(() => Promise.all([browser.close(), relay.stop()]));
const room = await openRoom(relay.wsUrl);

/**
 * Runs `script` in a page under a policy, as a module of the page's own: what Playwright evaluates is exempt. Gives
 * what it passed to `say`, and the directives that it violated.
 */
async function runUnderPolicy(t: TestContext, script: string, scriptSrc = "'self' 'wasm-unsafe-eval'") {
  const main = `
    import { Client, init } from "${DIST}/slim.js";
    import { greet } from "/src/greet.js";
    const play = async (client = new Client({ url: "${room}" })) => say(await greet(client, "slim"));
    const explain = (error) => say(error.code + " " + error.message);
    const said = [];
    const say = (line) => said.push(line);
    const violated = [];
    addEventListener("securitypolicyviolation", (event) => violated.push(event.blockedURI));
    try { ${script} } catch (error) { explain(error); }
    setTimeout(() => console.log(JSON.stringify({ said, violated })));`;
  const server = createServer(async ({ url }, response) => {
    const policy = `default-src 'none'; script-src ${scriptSrc}; connect-src 'self' ${relay.wsUrl}`;
    const send = (status: number, type: string, body: string | Buffer) =>
      response.writeHead(status, { "content-type": type, "content-security-policy": policy }).end(body);
    const file = url === "/main.js" ? main : await readFile(join(game, url)).catch(() => null);
    if (file) send(200, TYPES[extname(url)], file);
    // Under /app/ it answers as the server of a single-page app does.
    else
      send(
        url.startsWith("/app/") ? 200 : 404,
        "text/html",
        '<!doctype html><script type="module" src="/main.js"></script>',
      );
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const page = await browser.newPage();
  t.after(() => (server.close(), page.close()));
  const report = page.waitForEvent("console", (message) => message.type() === "log");
  await page.goto(`http://127.0.0.1:${server.address().port}/app/`);
  return JSON.parse((await report).text());
}

const sources = {
  "no argument": "",
  "an address": `"${WASM}"`,
  "a URL": `new URL("${WASM}", location.href)`,
  "a promised response": `fetch("${WASM}")`,
  bytes: `await (await fetch("${WASM}")).bytes()`,
  "a compiled module": `await WebAssembly.compileStreaming(fetch("${WASM}"))`,
  "a function that promises { instance }": `(imports) => WebAssembly.instantiateStreaming(fetch("${WASM}"), imports)`,
  "a function that returns the instance": `await WebAssembly.compileStreaming(fetch("${WASM}"))
    .then((module) => (imports) => new WebAssembly.Instance(module, imports))`,
};
for (const [name, source] of Object.entries(sources)) {
  test(`init takes ${name}, under a strict policy`, async (t) => {
    assert.deepEqual(await runUnderPolicy(t, `await init(${source}); await play();`), { said: ["SLIM"], violated: [] });
  });
}

test("the other entry points keep to that policy too", async (t) => {
  const script = `
    const full = await import("${DIST}/tickwire.js");
    const { Interpolator } = await import("${DIST}/netcode.js");
    const { inspect, simulate } = await import("${DIST}/devtools.js");
    await import("${DIST}/formats.js");
    await full.init();
    new Interpolator({ fields: { x: "linear" } });
    const network = simulate();
    const client = new full.Client({ url: "${room}", socket: network });
    inspect(client, { network });
    await play(client);`;
  assert.deepEqual(await runUnderPolicy(t, script), { said: ["SLIM"], violated: [] });
});

test("a policy that forbids wasm is named as the cause", async (t) => {
  const script = `await init().catch(explain); await (await import("${DIST}/tickwire.js")).init();`;
  const { said, violated } = await runUnderPolicy(t, script, "'self'");
  assert.equal(violated[0], "wasm-eval");
  assert.equal(said.length, 2);
  for (const line of said) assert.match(line, /^INIT_FAILED .*A CSP needs 'wasm-unsafe-eval'/s);
});

// The wasm of another build differs at least in its hash, which names the module that it imports.
const otherBuild = `await (await fetch("${WASM}")).bytes().then((bytes) => {
  bytes[new TextDecoder("latin1").decode(bytes).indexOf("build_") + 6] = "x".charCodeAt(0);
  return bytes;
})`;
const mistakes = {
  "an address that answers 404": ['"/missing.wasm"', /\/missing\.wasm answered 404 with no wasm/],
  "an address that answers with a page": ['"/app/tickwire.wasm"', /\/app\/tickwire\.wasm answered 200 with no wasm/],
  "the wasm of another build": [otherBuild, /Import #0 "\.\/build_x/],
  "the wasm of another program": ["Uint8Array.of(0, 97, 115, 109, 1, 0, 0, 0)", /TypeError/],
  "a function that returns nothing": ["() => {}", /TypeError/],
};
for (const [name, [source, cause]] of Object.entries(mistakes)) {
  test(`${name} fails with a remedy, and init can be tried again`, async (t) => {
    const { said } = await runUnderPolicy(t, `await init(${source}).catch(explain); await init(); await play();`);
    assert.match(said[0], /^INIT_FAILED .*\nGive init\(\) the address or bytes of this version's tickwire\.wasm/);
    assert.match(said[0], cause);
    assert.deepEqual(said.slice(1), ["SLIM"]);
  });
}

test("a client before init has finished says to await it", async (t) => {
  const early = `try { new Client({ url: "${room}" }); } catch (error) { explain(error); }`;
  const { said } = await runUnderPolicy(t, `${early} const loading = init(); ${early} await loading; await play();`);
  const refusal = "NOT_INITIALIZED await init() before making a Client";
  assert.deepEqual(said, [refusal, refusal, "SLIM"]);
});
