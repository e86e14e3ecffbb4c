import assert from "node:assert/strict";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { test } from "node:test";
import type { Page, WebSocket } from "playwright-core";
import { startArena, startRelay } from "../support/process.ts";
import { startProxy } from "../support/proxy.ts";
import {
  eventually,
  findBall,
  logIn,
  NO_BOTS,
  ownHue,
  roster,
  seeBall,
  status,
  submitName,
  takeSeat,
} from "./support/arena.ts";
import { arena, DESKTOP, join, visit } from "./support/demo.ts";
import { enter } from "./support/guest.ts";

const seeRoster = (page: Page, names: string[]) => eventually(async () => assert.deepEqual(await roster(page), names));
const seeNotice = (page: Page, text: RegExp) => page.getByRole("alert").getByText(text).waitFor();
const seeOutage = (page: Page, text: RegExp) => page.getByRole("status").getByText(text).waitFor();

async function seeRecovery(page: Page) {
  await page.locator('#state[data-state="open"]').waitFor();
  assert.deepEqual(await status(page), ["open", "world"]);
  assert.equal(await page.getByRole("status").textContent(), "");
}

test("logging in opens the connection and swaps the receivers", async (t) => {
  const page = await visit(t);
  assert.deepEqual(await status(page), ["closed", "none"]);
  await logIn(page, "Comet");
  assert.deepEqual(await status(page), ["open", "world"]);
});

test("a gem puts its taker at the top of every scoreboard, a latecomer's too", async (t) => {
  const { heard } = await enter(t, arena, "Idle");
  const page = await join(t, "Comet");
  const gem = heard.GemAppeared[0];
  const { x, y, width, height } = await page.locator("canvas").boundingBox();
  const scale = Math.min(width, height) / (2 * 420 * 1.08);
  await page.mouse.move(x + width / 2 + gem.x * scale, y + height / 2 + gem.y * scale);
  await page.mouse.down();
  await eventually(async () => assert.ok(heard.GemTaken.some((taken) => taken.gem === gem.gem)));
  await page.mouse.up();

  for (const each of [page, await join(t, "Nova")]) {
    await eventually(async () => {
      const score = heard.GemTaken.filter(({ by }) => by === 2).length;
      assert.deepEqual(await each.locator("#roster li:first-child :is(bdi, b)").allTextContents(), [
        "Comet",
        `${score}`,
      ]);
    });
    await each
      .getByRole("timer")
      .getByText(/^[01]:\d\d$/)
      .waitFor();
  }
});

test("a lone visitor finds bots at play", async (t) => {
  const server = await startArena();
  t.after(() => server.stop("SIGKILL"));
  const page = await visit(t, { server: server.wsUrl });
  await logIn(page, "Comet");
  await seeRoster(page, ["Comet", "Lyra", "Orion", "Vega"]);
  await page
    .locator("#roster li", { hasText: /bot[1-9]/ })
    .first()
    .waitFor();
});

test("the copied invite leads to the same room", async (t) => {
  const host = await visit(t, { room: "é & #1?" }, { ...DESKTOP, permissions: ["clipboard-read", "clipboard-write"] });
  await logIn(host, "Comet");
  await host.getByRole("button", { name: "Copy invite" }).click();
  await host.getByRole("button", { name: "Copied" }).waitFor();
  const friend = await visit(t);
  await friend.goto(await host.evaluate(() => navigator.clipboard.readText()));
  await logIn(friend, "Nova");
  await seeRoster(host, ["Comet", "Nova"]);
});

test("the inspector shows the game's packets, and its sliders move the page's", async (t) => {
  const page = await join(t, "Comet", { viewport: { width: 1200, height: 750 } });
  const [button, inspector] = [
    page.getByRole("button", { name: "Inspect packets" }),
    page.locator("tickwire-inspector"),
  ];
  await button.click();
  await inspector.getByText("Snapshot").first().waitFor();
  await inspector.getByRole("slider", { name: "latency" }).fill("200");
  await page.locator("#latency-value", { hasText: "200 ms" }).waitFor();
  await button.click();
  assert.equal(await inspector.count(), 0);
});

test("however the inspector is closed, its stall and its bandwidth go with it", async (t) => {
  const page = await join(t, "Comet");
  const press = (name: string) => page.getByRole("button", { name }).click();
  const ways = [
    () => press("Inspect packets"),
    () => press("Close inspector"),
    () => page.keyboard.press("Escape"),
    () => press("Leave"),
  ];
  for (const close of ways) {
    await press("Inspect packets");
    await page.getByRole("slider", { name: "Bandwidth" }).fill("0");
    await press("Stall");
    await close();
    await page.locator("tickwire-inspector").waitFor({ state: "detached" });
    if (close !== ways.at(-1)) await press("Leave");
    await logIn(page, "Comet");
  }
});

test("a round's end is told, whether it was won, tied or without a gem", async (t) => {
  for (const [bots, ...results] of [
    ["0", /^Nobody scored in the last round\.$/],
    ["3", /^\w+ won the last round with \d gems?\.$/, /^\w+(, \w+,)? and \w+ tied the last round with \d gems?\.$/],
  ]) {
    const server = await startArena(["--bots", bots, "--round", "1"]);
    t.after(() => server.stop("SIGKILL"));
    const page = await visit(t, { server: server.wsUrl });
    await logIn(page, "Comet");
    for (const result of results) await page.locator("#result", { hasText: result }).waitFor();
    await page.close();
  }
});

test("a late joiner sees an idle player where they stand", async (t) => {
  const idle = await join(t, "Comet");
  const late = await visit(t);
  await logIn(late, "Nova");
  await seeRoster(late, ["Comet", "Nova"]);
  await seeRoster(idle, ["Comet", "Nova"]);
  const hue = await ownHue(idle);
  assert.deepEqual(await seeBall(late, hue), await seeBall(idle, hue));
});

test("a player who leaves or closes the window vanishes, and can come back", async (t) => {
  const [stayer, leaver] = [await join(t, "Comet"), await join(t, "Nova")];
  const hue = await ownHue(leaver);
  await seeBall(stayer, hue);

  await leaver.getByRole("button", { name: "Leave" }).click();
  await seeRoster(stayer, ["Comet"]);
  await eventually(async () => assert.equal(await findBall(stayer, hue), null));
  assert.deepEqual(await status(leaver), ["closed", "none"]);
  assert.equal(await leaver.locator("#notice").textContent(), "");

  await logIn(leaver, "Nova again");
  await seeRoster(stayer, ["Comet", "Nova again"]);
  await leaver.getByLabel("Latency each way").fill("400");
  await leaver.close();
  await seeRoster(stayer, ["Comet"]);
});

test("markup in a name or a room stays text", async (t) => {
  const [name, room] = ["<img src=x> &amp; 😀", "<hr>/é?#%"];
  const page = await visit(t, { room });
  await logIn(page, name);
  await seeRoster(page, [name]);
  assert.equal(await page.locator("#game .room-name").textContent(), room);
  assert.equal(await page.locator("main img, main hr").count(), 0);
});

test("a refused name is explained, and another can be tried", async (t) => {
  const page = await visit(t);
  // The last is blank only to the server, and so is its refusal.
  for (const name of ["x".repeat(70_000), "x".repeat(25), "  ", "\u0085"]) {
    await page.reload();
    await submitName(page, name);
    await seeNotice(page, /1 to 24 characters/);
  }
  await logIn(page, "😀".repeat(24));
});

test("a server that never answers is told as a timeout", async (t) => {
  const silent = createServer((socket) => socket.resume());
  await once(silent.listen(0, "127.0.0.1"), "listening");
  t.after(() => silent.close());
  const page = await visit(t, { server: `ws://127.0.0.1:${(silent.address() as AddressInfo).port}` });
  await page.clock.install();
  await submitName(page, "Comet");
  assert.deepEqual(await status(page), ["connecting", "login"]);
  await page.clock.fastForward(8000);
  await seeNotice(page, /did not answer in time/);
  assert.deepEqual(await status(page), ["closed", "none"]);
});

test("the button cuts the socket, and the player keeps their ball and steers on", async (t) => {
  const [watcher, dropper] = [await join(t, "Comet"), await visit(t)];
  const sockets: WebSocket[] = [];
  dropper.on("websocket", (socket) => sockets.push(socket));
  await logIn(dropper, "Nova");
  const hue = await ownHue(dropper);

  await dropper.getByRole("button", { name: "Drop my connection" }).click();
  await seeOutage(dropper, /connection was lost. Reconnecting: attempt 1,/);
  assert.deepEqual(await status(dropper), ["reconnecting", "world"]);
  await dropper.keyboard.down("ArrowRight");

  await seeRecovery(dropper);
  assert.deepEqual(
    sockets.map((socket) => socket.isClosed()),
    [true, false],
  );
  for (const page of [watcher, dropper]) await seeRoster(page, ["Comet", "Nova"]);
  assert.equal(await ownHue(dropper), hue);
  // The key went down during the outage, and rolls the ball to the right wall.
  const canvas = (await watcher.locator("canvas").boundingBox()) ?? assert.fail("the arena is hidden");
  const nearWall = canvas.x + canvas.width / 2 + Math.min(canvas.width, canvas.height) * 0.38;
  await eventually(async () => assert.ok((await seeBall(watcher, hue)).x > nearWall));
});

test("a player who is away looks it, to a latecomer too, until they are back", async (t) => {
  const proxy = await startProxy(arena.wsUrl);
  t.after(() => proxy.stop());
  const [watcher, absentee] = [await join(t, "Comet"), await visit(t, { server: proxy.url })];
  await logIn(absentee, "Nova");
  const hue = await ownHue(absentee);
  const tag = (page: Page) => page.locator("#roster li", { hasText: "Nova" }).getByText("away");
  await seeBall(watcher, hue);

  proxy.refuse();
  proxy.cut();
  await tag(watcher).waitFor();
  const pages = [watcher, await join(t, "Vega")];
  for (const page of pages) {
    await tag(page).waitFor();
    await eventually(async () => assert.equal(await findBall(page, hue), null));
  }

  proxy.restore();
  await seeRecovery(absentee);
  for (const page of [...pages, absentee]) {
    await tag(page).waitFor({ state: "detached" });
    await seeBall(page, hue);
  }
});

test("after a server restart, players log in afresh, without those who left meanwhile", async (t) => {
  let server = await startArena(NO_BOTS);
  t.after(() => server.stop());
  const pages = [];
  for (const name of ["Comet", "Nova", "Vega"]) {
    const page = await visit(t, { server: server.wsUrl });
    await logIn(page, name);
    pages.push(page);
  }
  const [comet, nova, vega] = pages as [Page, Page, Page];
  await seeRoster(comet, ["Comet", "Nova", "Vega"]);
  await comet.evaluate(() => {
    const news = document.querySelector("#news");
    new MutationObserver(() => performance.mark("news", { detail: news.textContent })).observe(news, {
      childList: true,
    });
  });

  await server.stop("SIGKILL");
  await seeOutage(comet, /could not be reached. Reconnecting: attempt 2,/);
  await vega.getByRole("button", { name: "Leave" }).click();
  server = await startArena([...NO_BOTS, "--listen", server.address]);

  for (const page of [comet, nova]) await seeRecovery(page);
  for (const page of [comet, nova]) await seeRoster(page, ["Comet", "Nova"]);
  assert.deepEqual(await status(vega), ["closed", "none"]);

  await comet.locator("#news p").waitFor({ state: "detached" });
  const [shown, gone] = await comet.evaluate(() =>
    performance.getEntriesByName("news").map(({ startTime, detail }) => ({ startTime, detail })),
  );
  assert.match(shown.detail, /place in the arena was lost/);
  assert.ok(gone.startTime - shown.startTime > 5000);
});

test("a link that goes silent is replaced, and the player keeps their ball", async (t) => {
  const proxy = await startProxy(arena.wsUrl);
  t.after(() => proxy.stop());
  const [watcher, page] = [await join(t, "Comet"), await visit(t, { server: proxy.url })];
  await logIn(page, "Nova");
  const hue = await ownHue(page);
  proxy.swallow();
  await seeOutage(page, /stopped answering/);
  await seeRecovery(page);
  for (const each of [watcher, page]) await seeRoster(each, ["Comet", "Nova"]);
  assert.equal(await ownHue(page), hue);
  // The watcher has had nothing but pings for as long, and kept its connection.
  assert.deepEqual(await status(watcher), ["open", "world"]);
});

test("a server's refusal is told in plain words", async (t) => {
  const server = await startRelay(["--max-connections", "1"]);
  const seat = await takeSeat(`${server.wsUrl}/rooms/relay/only`);
  t.after(() => server.stop("SIGKILL"));
  const page = await visit(t, { server: `${server.wsUrl}/rooms/relay/other` });
  await submitName(page, "Comet");
  await seeNotice(page, /^The server is full/);
  assert.deepEqual(await status(page), ["closed", "none"]);
  seat.terminate();
});

test("the 51st player is told that the room is full, and gets in when a seat is free", async (t) => {
  const seats = await Promise.all(Array.from({ length: 50 }, () => takeSeat(`${arena.wsUrl}/rooms/arena/full`)));
  t.after(() => seats.forEach((seat) => seat.terminate()));
  const page = await visit(t, { room: "full" });
  await submitName(page, "Comet");
  await seeNotice(page, /room is full/);

  const [first] = seats;
  assert.ok(first);
  first.close();
  await once(first, "close");
  await logIn(page, "Comet");
});
