import assert from "node:assert/strict";
import { get } from "node:http";
import { join } from "node:path";
import { after, test } from "node:test";
import { map, protocol } from "tickwire/protocol";
import { Lobby } from "tickwire/rooms";
import { defineRoom, Server } from "tickwire/server";
import { launchBrowser, serveBlankPage } from "../support/browser.ts";

const MARKUP = "<img src=x onerror=alert(1)>";
const TOKEN = "0123456789abcdef";

const Race = protocol("race", { state: { lap: "u8", cars: map("u32", { x: "f32", y: "f32" }) } });
const race = defineRoom(Race, {
  create: () => ({ lap: 1, cars: new Map(), winner: "a secret" }),
  setup(room) {
    room.on("join", ({ id }) => room.state.cars.set(id, { x: 0, y: 40 * id }));
    room.tick({ hz: 20 }, () => room.state.cars.forEach((car) => (car.x += 2.5)));
    rooms.set(room.code, room);
  },
});
const rooms = new Map();
const browser = await launchBrowser();
after(() => browser.close());

async function start(context, admin = {}) {
  const server = new Server({
    store: false,
    rooms: [race],
    admit: ({ ticket }) => ({ id: ticket }),
    admin: { port: 0, ...admin },
  });
  const { port, adminPort } = await server.listen(0, "127.0.0.1");
  const page = await browser.newPage({ viewport: { width: 1180, height: 400 } });
  context.after(() => Promise.all([page.close(), server.close()]));
  const url = `http://127.0.0.1:${port}`;
  const lobby = (name) => new Lobby(Race, { url, auth: () => name });
  return { server, page, url, lobby, monitor: `http://127.0.0.1:${adminPort}` };
}

const statusOf = (url, headers) =>
  new Promise((resolve) => get(url, { headers, agent: false }, (response) => resolve(response.resume().statusCode)));

test("the monitor shows rooms, their ticks and traffic, and follows one's state as text", async (context) => {
  const { server, page, lobby, monitor } = await start(context);
  const [full, other] = [await lobby("ada").create(), await lobby("dee").create()];
  await Promise.all([lobby("bob").join(full.code), lobby("cy").join(full.code)]);
  await page.goto(monitor);
  await page.getByText("4 players in 2 rooms").waitFor();
  await page.getByRole("button", { name: full.code }).click();
  await page.getByText("winner: 'a secret'").waitFor();
  const row = page.locator("tr.chosen");
  await row.locator("td:last-child", { hasText: /[1-9]/ }).waitFor();
  assert.match(await row.innerText(), /^\w{6}\s+race\s+3\s+\d+ s\s+\d+\.\d\d \/ \d+\.\d\s+\d+\.\d\s+\d+\.\d$/);
  await page.screenshot({ path: join(import.meta.dirname, "../../target/monitor.png") });

  rooms.get(full.code).state.winner = MARKUP;
  await lobby(MARKUP).join(full.code);
  await Promise.all(["#state", "#players"].map((part) => page.locator(part, { hasText: MARKUP }).waitFor()));
  assert.equal(await page.locator("img").count(), 0);

  await page.getByLabel("Find a room").fill(other.code.toLowerCase());
  await page.getByText("5 players in 2 rooms, 1 shown").waitFor();
  rooms.get(full.code).close();
  await page.getByText(`race ${full.code} is not running`).waitFor();
  await server.close();
  await page.getByText("The server does not answer.").waitFor();
});

test("no other site can read or frame it, and it changes nothing", async (context) => {
  const { page, url, monitor } = await start(context);
  const site = await serveBlankPage();
  context.after(() => site.stop());
  await page.goto(site.url);
  const read = (address) =>
    fetch(address).then(
      (response) => response.text(),
      (error) => error.name,
    );
  assert.equal(await page.evaluate(read, `${monitor}/api/rooms`), "TypeError");
  await page.setContent(`<iframe src="${monitor}"></iframe>`);
  assert.equal(await page.frames()[1].getByText("tickwire monitor").count(), 0);

  const refused = [
    { host: "rebound.example" },
    { "x-forwarded-for": "203.0.113.9" },
    { "sec-fetch-site": "same-site" },
  ];
  const statuses = await Promise.all([{}, ...refused].map((headers) => statusOf(`${monitor}/api/rooms`, headers)));
  assert.deepEqual(statuses, [200, 403, 403, 403]);
  assert.equal((await fetch(`${monitor}/api/rooms`, { method: "POST" })).status, 405);
  assert.equal(await statusOf(`${url}/api/rooms`), 404);
});

test("with a token it asks for that, and then answers through a proxy too", async (context) => {
  const { page, lobby, monitor } = await start(context, { token: TOKEN });
  await lobby("ada").create();
  await page.goto(monitor);
  await page.getByLabel("Token").fill("a guess");
  await page.getByText("the monitor needs its token").waitFor();
  await page.getByLabel("Token").fill(TOKEN);
  await page.getByText("1 player in 1 room").waitFor();
  const proxied = { host: "admin.example", "x-forwarded-for": "203.0.113.9" };
  assert.equal(await statusOf(`${monitor}/api/rooms`, proxied), 401);
  assert.equal(await statusOf(`${monitor}/api/rooms`, { ...proxied, authorization: `Bearer ${TOKEN}` }), 200);
});
