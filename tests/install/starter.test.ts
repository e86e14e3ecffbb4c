// The game that `tickwire new` writes, from the tarball to what its Dockerfile runs.
import assert from "node:assert/strict";
import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { launchBrowser } from "../support/browser.ts";
import { until } from "../support/clock.ts";
import { launch } from "../support/process.ts";
import { edit, startDev } from "./support/dev.ts";
import { newGame, pack, ROOT, run, temporaryFolder } from "./support/project.ts";

const game = join(temporaryFolder(), "My Game");
const npm = { npm_config_prefer_offline: "true", npm_config_audit: "false", NODE_TEST_CONTEXT: undefined };
await run(await newGame(await pack()), ["npx", "tickwire", "new", game]);
await run(game, ["npm", "install"], npm);

/** Notes the discs of a page's last frame, by their colours. */
function watchDiscs() {
  const pen = CanvasRenderingContext2D.prototype;
  const { arc, clearRect } = pen;
  pen.clearRect = function (...args) {
    window.discs = {};
    clearRect.apply(this, args);
  };
  pen.arc = function (x, y, ...more) {
    window.discs[this.fillStyle] = { x, y };
    arc.call(this, x, y, ...more);
  };
}

const [ORANGE, CYAN] = ["#ffa500", "#00ffff"];
const sees = (page, color, x) => page.waitForFunction(([color, x]) => window.discs?.[color]?.x === x, [color, x]);

async function visit(browser, url, player) {
  const page = await browser.newPage({ viewport: { width: 760, height: 520 } });
  await page.addInitScript(watchDiscs);
  await page.goto(url);
  await page.getByText(`You are player ${player},`).waitFor();
  return page;
}

async function walk(mover, watcher, key, x) {
  await mover.keyboard.down(key);
  await Promise.all([sees(mover, ORANGE, x), sees(watcher, CYAN, x)]);
  await mover.keyboard.up(key);
}

test("npm test passes", async () => {
  assert.match(await run(game, ["npm", "test"], npm), /pass 1\n/);
});

test("npm run dev gives two players, whose game outlives an edit or is set aside", async (context) => {
  const [dev, browser] = await Promise.all([startDev(context, game), launchBrowser()]);
  context.after(() => browser.close());
  const [ada, bob] = [await visit(browser, dev.url, 1), await visit(browser, dev.url, 2)];
  await walk(ada, bob, "ArrowLeft", 16);
  await ada.screenshot({ path: join(ROOT, "target/starter.png") });
  assert.equal((await (await fetch(`${dev.monitor}api/rooms`)).json()).playerCount, 2);

  await edit(
    game,
    "src/room.ts",
    "const { state } = room;",
    'const { state } = room; console.log("edit", room.isRestored);',
  );
  await until(() => dev.output().includes("edit true"));
  await walk(bob, ada, "ArrowLeft", 16);
  await sees(bob, CYAN, 16);

  // The pages reload for this one, and meet a save without the new member.
  await edit(game, "src/shared.ts", 'away: "bool"', 'away: "bool", lives: "u8"');
  await edit(game, "src/room.ts", "score: 0,", "score: 0, lives: 3,");
  await Promise.all([ada, bob].flatMap((page) => [sees(page, ORANGE, 64), sees(page, CYAN, 64)]));
  assert.match(dev.output(), /^The save is set aside, since .* state\.players\.get\(1\)\.lives: .*$/m);
});

test("npm run dev gets over a missing file and an endless loop, passes routes on, and hides the store", async (context) => {
  await edit(game, "src/server.ts", "rooms: [game],", "rooms: [game], fetch: route,");
  await edit(game, "src/server.ts", 'from "./room.ts";', 'from "./room.ts"; import { route } from "./route.ts";');
  const [dev, browser] = await Promise.all([startDev(context, game), launchBrowser()]);
  context.after(() => browser.close());
  const page = await browser.newPage();
  page.on("websocket", (socket) => socket.url().includes("/rooms/") && socket.on("close", () => page.emit("refused")));
  await Promise.all([page.waitForEvent("refused"), page.goto(dev.url)]);
  await assert.rejects(run(game, ["npm", "run", "dev"]), /runs in this folder already/);

  const route = `export async function route(request) {
    if (request.url.endsWith("/hang")) for (console.log("looping"); ; );
    if (request.url.endsWith("/api")) return new Response("old " + (await request.text()));
  }`;
  await writeFile(join(game, "src/route.ts"), route);
  await page.getByText("You are player").waitFor();
  const ask = (path, init) => fetch(dev.url + path, init).then((response) => response.text(), String);
  assert.equal(await ask("api", { method: "POST", body: "news" }), "old news");
  assert.match(await ask("table/7", { headers: { accept: "text/html" } }), /<canvas>/);
  assert.equal((await fetch(`${dev.url}.tickwire/rooms.sqlite`)).status, 403);

  void ask("hang");
  await until(() => dev.output().includes("looping"));
  await edit(game, "src/route.ts", "old ", "new ");
  await until(() => dev.output().includes("Is a loop endless?"));
  assert.equal(await ask("api"), "new ");
  await dev.terminate();
});

// Without Docker, so neither the image nor its COPY, USER and VOLUME are tried.
test("the Dockerfile's steps build a server, which carries the load test's bots through a deploy", async (context) => {
  const dockerfile = await readFile(join(game, "Dockerfile"), "utf8");
  const steps = Array.from(dockerfile.matchAll(/^RUN (np[mx] .*)$/gm), ([, step]) => step);
  assert.equal(steps.length, 3);
  for (const step of steps) await run(game, ["sh", "-c", step], npm);
  const settings = /^ENV (.*)$/m.exec(dockerfile)[1].split(" ");
  const env = { ...process.env, ...Object.fromEntries(settings.map((pair) => pair.split("="))), HOST: "127.0.0.1" };
  const [program, ...args] = JSON.parse(/^CMD (.*)$/m.exec(dockerfile)[1]);
  let server = await launch("npm", ["start"], { ...env, PORT: "0", ORIGIN: "" }, game);
  context.after(() => server.stop());
  assert.match(await (await fetch(server.url)).text(), /<script type="module" crossorigin src="\/assets\//);

  const load = run(game, `npx tickwire load src/bot.ts --players 12 --seconds 4 --url ${server.wsUrl}`.split(" "));
  const listed = async () => await (await fetch(`${server.url}/rooms`)).json();
  await until(async () => JSON.stringify(await listed()).includes('"players":4'));
  // The signal goes to npm, and must reach the server.
  await server.stop();
  server = await launch(program, args, { ...env, PORT: new URL(server.url).port }, game);
  const report = await load;
  assert.match(report, /^joins +12 of 12; p50 [\d.]+, p95 .*\nerrors +0\noutages +12; p50 .*\npings +[1-9]\d*; p50 /);
  assert.match(report, /\nreceived +[1-9][\d,]+ bytes.*\nsent +[1-9][\d,]+ bytes/);
});
