// The `tickwire` command. tests/install/starter.test.ts plays the game that it writes.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { Client, init } from "tickwire";
import { launch } from "../support/process.ts";
import { startProxy } from "../support/proxy.ts";
import { realParty } from "./support/party.ts";

const ROOT = join(import.meta.dirname, "../..");
const COMMAND = join(ROOT, "bin/tickwire.js");
const folder = mkdtempSync(join(tmpdir(), "tickwire-command-"));
after(() => rmSync(folder, { recursive: true }));
await init();

const tickwire = (...args) =>
  new Promise((resolve) => {
    execFile("node", [COMMAND, ...args], { cwd: folder }, (error, out, err) =>
      resolve({ code: error?.code ?? 0, out, err }),
    );
  });

test("a mistake gets one line that names it, and nothing is written", async () => {
  mkdirSync(join(folder, "taken"));
  writeFileSync(join(folder, "taken/.keep"), "");
  writeFileSync(join(folder, "empty.js"), "");
  for (const [args, cause] of [
    ["new taken", /taken is there already/],
    ["new empty.js", /empty.js is there already/],
    ["new", /name one folder/],
    ["new game --template chess", /no template "chess": there are starter, cards, shooter/],
    ["new game --force", /--force/],
    ["dev", /there is no src\/server.ts/],
    ["dev --host 127.0.0.1", /there is no src\/server.ts/],
    ["dev --host game.ts", /there is no game.ts/],
    ["dev --port abc", /--port takes/],
    ["load empty.js", /--url/],
    ["load empty.js --url ws://127.0.0.1:1 --players 1e3", /--players takes a whole number/],
    ["load empty.js --url ws://127.0.0.1:1", /must export a function/],
    ["load missing.js --url ws://127.0.0.1:1", /missing.js/],
  ]) {
    const { code, err } = await tickwire(...args.split(" "));
    assert.equal(code, 1, args);
    assert.match(err, /^error: .*\n$/);
    assert.match(err, cause);
  }
  assert.deepEqual(readdirSync(folder, { recursive: true }).sort(), ["empty.js", "taken", "taken/.keep"]);
  assert.deepEqual([(await tickwire("fly")).code, (await tickwire("gateway")).code], [2, 2]);
});

test("a template is its example, with the package beside it", async () => {
  assert.equal((await tickwire("new", "Crazy 8s", "--template", "cards")).code, 0);
  const [game, example] = [join(folder, "Crazy 8s"), join(ROOT, "examples/cards")];
  const sources = (root) => readdirSync(join(root, "src"), { recursive: true }).sort();
  assert.deepEqual(sources(game), sources(example));
  const { name, dependencies } = JSON.parse(readFileSync(join(game, "package.json"), "utf8"));
  assert.deepEqual([name, dependencies.tickwire], ["crazy-8s", `file:vendor/${readdirSync(join(game, "vendor"))}`]);
  assert.deepEqual(
    readdirSync(game).filter((file) => /^[.A-Z]|lock|modules/.test(file)),
    [".dockerignore", ".gitignore", "Dockerfile", "README.md"],
  );
});

test("serve relays, and says goodbye when it is stopped", async (context) => {
  const server = await launch("node", [COMMAND, "serve", "--listen", "127.0.0.1:0"]);
  context.after(() => server.stop("SIGKILL"));
  const client = new Client({ url: `${server.wsUrl}/rooms/relay/main` });
  const welcome = new Promise((resolve) => client.handle(0xff00, (r) => resolve(r.readUnsignedInt())));
  const closed = new Promise((resolve) => client.on("close", resolve));
  await client.connect();
  assert.equal(await welcome, 1);
  await server.stop();
  assert.equal((await closed).error.code, "SHUTTING_DOWN");
});

test("gateway carries a load test's plain clients to a TCP server", async (context) => {
  const echo = createServer((socket) => socket.on("error", () => {}).pipe(socket)).listen(0, "127.0.0.1");
  await once(echo, "listening");
  const flags = ["--to", `127.0.0.1:${echo.address().port}`, "--listen", "127.0.0.1:0"];
  const gateway = await launch("node", [COMMAND, "gateway", ...flags]);
  context.after(() => gateway.stop().then(() => echo.close()));
  writeFileSync(
    join(folder, "plain.mjs"),
    `import { Client, init } from "${import.meta.resolve("tickwire")}";
    await init();
    export default async function ({ url }) {
      const client = new Client({ url });
      await client.connect();
      setTimeout(() => client.request(7, (w) => w.writeInt(1)), 10);
      return client;
    }`,
  );
  const { code, out, err } = await tickwire("load", "plain.mjs", "--url", gateway.wsUrl, "--players=3", "--seconds=2");
  assert.match(out, /^joins +3 of 3;.*\nerrors +0\n[^]*\nrequests +3, of which the game refused 0; p50 /);
  assert.match(out, /\nreceived +24 bytes.*\nsent +24 bytes/);
  assert.match(err, /^1 s: 3 playing, 0 errors/);
  assert.equal(code, 0);
});

test("load counts failures by their codes, and then fails", async (context) => {
  const joined = Promise.withResolvers();
  const { url } = await realParty(context, {
    setup: (room) => room.on("join", () => setTimeout(joined.resolve, 1000)),
  });
  const proxy = await startProxy(url);
  writeFileSync(
    join(folder, "bot.mjs"),
    `import { Lobby } from "${import.meta.resolve("tickwire/rooms")}";
    import { Party } from "${import.meta.resolve("./support/party.ts")}";
    export default ({ url, index }) => 
      [(lobby) => lobby.join("BCDFGH"), () => {}, (lobby) => lobby.match({ name: "ada" })][index % 3](new Lobby(Party, { url }));`,
  );
  const load = tickwire("load", "bot.mjs", "--url", proxy.url, "--players", "4", "--seconds", "3");
  await joined.promise;
  await proxy.stop();
  const { code, out } = await load;
  assert.match(out, /^joins +1 of 4;.*\nerrors +4\n/);
  for (const line of [
    /2 × NO_SUCH_ROOM: no room has that code\n/,
    /1 × BAD_ARGUMENT: a bot must/,
    /1 × CONNECTION_LOST/,
  ])
    assert.match(out, line);
  assert.equal(code, 1);
});
