// examples/cards from the tarball: its own tests, a round in real pages, and `useRoom` under Vite's hot reload.
import assert from "node:assert/strict";
import { join } from "node:path";
import { after, test } from "node:test";
import { launchBrowser } from "../support/browser.ts";
import { edit, startDev } from "./support/dev.ts";
import { copyExample, killAndRestore, serveExample } from "./support/example.ts";
import { ROOT, run } from "./support/project.ts";

const game = await copyExample("cards");
const vite = join(game, "node_modules/vite/bin/vite.js");
await run(game, [vite, "build"]);
const [server, browser] = await Promise.all([serveExample(game), launchBrowser()]);
after(() => Promise.all([browser.close(), server.stop()]));

const PHONE = { viewport: { width: 375, height: 667 }, hasTouch: true, isMobile: true };
const shoot = (page, name) => page.screenshot({ path: join(ROOT, `target/cards-${name}.png`), animations: "allow" });

async function visit(context, url, name, options = { viewport: { width: 1100, height: 720 } }, expected = /^$/) {
  const page = await browser.newPage(options);
  const complaints = [];
  page.on("pageerror", (error) => complaints.push(error.message));
  page.on("console", (message) => ["warning", "error"].includes(message.type()) && complaints.push(message.text()));
  context.after(() =>
    page.close().then(() =>
      assert.deepEqual(
        complaints.filter((text) => !expected.test(text)),
        [],
      ),
    ),
  );
  await page.goto(url);
  await page.getByLabel("Your name").fill(name);
  return page;
}

const click = (page, name) => page.getByRole("button", { name }).click();

test("its own tests pass", async () => {
  assert.match(await run(game, ["node", "--test"], { NODE_TEST_CONTEXT: undefined }), /pass 7\n/);
});

test("two play a round to its end, one on a phone, while a third watches", async (context) => {
  const ada = await visit(context, server.url, "Ada");
  await click(ada, "New table");
  const code = await ada.locator("header .code").innerText();
  const bob = await visit(context, `${server.url}/#${code.toLowerCase()}`, "<b>Bob</b>", PHONE);
  await shoot(bob, "door");
  await click(bob, "Join");
  await click(ada, "I’m ready");
  await bob.locator(".flag.ready").waitFor();
  await shoot(bob, "waiting");
  await click(bob, "I’m ready");
  await ada.locator(".hand").waitFor();

  const cy = await visit(context, `${server.url}/#${code}`, "Cy");
  await click(cy, "Join");
  await cy.getByText("in the middle of a round").waitFor();
  await click(cy, "Watch");
  await Promise.all([cy.getByText("Hands are hidden").waitFor(), bob.getByText("1 watching").waitFor()]);
  await Promise.all([shoot(ada, "table"), shoot(bob, "phone"), shoot(cy, "watching")]);

  const play = (page) =>
    page.waitForFunction(() => {
      const choice = [".wishes button", ".hand :enabled", ".piles :enabled"].map((it) => document.querySelector(it));
      const turn = document.querySelector(".hand");
      if (turn !== window.lastTurn) choice.find(Boolean)?.click();
      // An eight takes a second click, and any other move must wait for the next turn.
      if (choice.some(Boolean) && (choice[0] || !choice[1]?.textContent.startsWith("8"))) window.lastTurn = turn;
      return document.querySelector(".waiting");
    });
  await Promise.all([play(ada), play(bob), cy.getByRole("heading", { name: /^(Ada|<b>Bob<\/b>) wins!$/ }).waitFor()]);
});

test("a round goes on through a reload, a killed tab and a deploy", async (context) => {
  const ada = await visit(context, server.url, "Ada", undefined, /WebSocket connection/);
  await click(ada, "New table");
  const first = await visit(context, `${server.url}/#${await ada.locator("header .code").innerText()}`, "Bob");
  await click(first, "Join");
  await Promise.all([click(ada, "I’m ready"), click(first, "I’m ready")]);
  const handOf = (page) => page.locator(".hand").innerText();
  const hands = [await handOf(ada), await handOf(first)];

  await ada.reload();
  const bob = await killAndRestore(browser, first);
  context.after(() => bob.close());
  assert.deepEqual([await handOf(ada), await handOf(bob)], hands);
  await server.deploy(() =>
    ada
      .getByText("Reconnecting…")
      .waitFor()
      .then(() => shoot(ada, "reconnecting")),
  );
  await Promise.all([ada, bob].map((page) => page.getByText("Reconnecting…").waitFor({ state: "detached" })));
  assert.deepEqual([await handOf(ada), await handOf(bob)], hands);

  const onTurn = (await ada.locator(".piles :enabled").count()) > 0 ? ada : bob;
  await onTurn.locator(".piles :enabled").click();
  await Promise.all([ada, bob].map((page) => page.getByText("drew a card").waitFor()));
});

test("useRoom holds one seat under StrictMode and hot reload, and gives it up", async (context) => {
  // They would share the store.
  await server.stop();
  const { url } = await startDev(context, game);
  const ada = await visit(context, url, "Ada", undefined, /WebSocket connection/);
  await click(ada, "New table");
  const bob = await visit(
    context,
    `${url}#${await ada.locator("header .code").innerText()}`,
    "Bob",
    undefined,
    /WebSocket connection/,
  );
  const sockets = [];
  bob.on("websocket", (socket) => socket.url().includes("/rooms/") && sockets.push(socket));
  await click(bob, "Join");
  await click(bob, "I’m ready");

  await edit(game, "src/page/App.tsx", 'className="table"', 'className="table edited"');
  await bob.locator(".edited .flag.ready").waitFor();
  await click(bob, "Wait a moment");
  await bob.locator(".flag.ready").waitFor({ state: "detached" });
  assert.deepEqual(await ada.locator(".name").allInnerTexts(), ["Ada", "Bob"]);
  assert.equal(sockets.length, 1);

  await click(bob, "Leave");
  await ada.getByText("Bob").waitFor({ state: "detached" });
});
