import assert from "node:assert/strict";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { request as httpRequest } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { test } from "node:test";
import { simulate } from "tickwire/devtools";
import { Lobby } from "tickwire/rooms";
import { defineRoom, Server } from "tickwire/server";
import { WebSocket } from "ws";
import { startProxy } from "../support/proxy.ts";
import { chat, collect, eventually, Party, realParty, record } from "./support/party.ts";

const rooms = [defineRoom(Party, { setup: chat })];

test("files come first, then the game's routes, and then the fallback page for a browser", async (context) => {
  const www = mkdtempSync(join(tmpdir(), "tickwire-www-"));
  context.after(() => rmSync(www, { recursive: true }));
  writeFileSync(join(www, "app page.html"), "app");
  writeFileSync(join(www, "game.js"), "code");
  async function routes(request, { address }) {
    const { pathname, searchParams } = new URL(request.url);
    if (pathname === "/bug") throw new Error("secret");
    if (pathname !== "/api") return;
    const echo = [request.method, searchParams.get("q"), request.headers.get("x-name"), await request.text(), address];
    return Response.json(echo, {
      status: 201,
      headers: [
        ["set-cookie", "a=1"],
        ["set-cookie", "b=2"],
      ],
    });
  }
  const { url, errors } = await realParty(context, {}, { www, fallback: "app page.html", fetch: routes });
  const get = async (path, init) => {
    const response = await fetch(url + path, init);
    return `${response.status} ${await response.text()}`;
  };
  assert.equal(await get("/game.js"), "200 code");
  assert.equal(await get("/lobby/KF7M3X", { headers: { accept: "text/html" } }), "200 app");
  assert.match(await get("/missing.js"), /^404/);
  const response = await fetch(`${url}/api?q=%C3%A9`, { method: "POST", body: "héllo", headers: { "x-name": "ada" } });
  assert.deepEqual(await response.json(), ["POST", "é", "ada", "héllo", "127.0.0.1"]);
  assert.deepEqual([response.status, response.headers.getSetCookie()], [201, ["a=1", "b=2"]]);
  // The head alone, since the refusal would race with the body.
  const upload = httpRequest(`${url}/api`, { method: "POST", headers: { "content-length": (1 << 20) + 1 } });
  upload.flushHeaders();
  const [refusal] = await once(upload, "response");
  upload.destroy();
  assert.equal(refusal.statusCode, 413);
  assert.equal(await get("/bug"), "500 ");
  assert.match(errors.pop().message, /fetch of "\/bug" failed/);
});

test("origins and limits hold, admit sees the request, and the admin listener counts", async (context) => {
  const visitors = [];
  const admit = ({ address, headers }) => visitors.push([address, headers.get("cookie")]);
  const options = { allowOrigins: ["https://game.example"], limits: { maxRooms: 1 }, admin: { port: 0 }, admit };
  const { url, adminPort } = await realParty(context, {}, options);
  const from = (origin) =>
    new Lobby(Party, {
      url,
      socket: (to, protocols) => new WebSocket(to, protocols, { origin, headers: { cookie: "id=7" } }),
    });
  await assert.rejects(from("https://other.example").create(), { code: "FORBIDDEN" });
  await from("https://game.example").create();
  assert.deepEqual(visitors, [["127.0.0.1", "id=7"]]);
  await assert.rejects(from(url).create(), { code: "SERVER_FULL" });
  assert.match(await (await fetch(`http://127.0.0.1:${adminPort}/metrics`)).text(), /^tickwire_rooms 1$/m);
});

test("a bad option or a taken port is a typed error", async (context) => {
  const { port } = await realParty(context);
  await assert.rejects(new Server({ rooms, store: false }).listen(port, "127.0.0.1"), {
    code: "INIT_FAILED",
    message: /in use/,
  });
  for (const [options, message] of [
    [{ rooms: [Party] }, /defineRoom/],
    [{ rooms: [...rooms, ...rooms] }, /two kinds/],
    [{ rooms, port: 80 }, /unknown name "port"/],
    [{ rooms, www: "no/such/folder" }, /no folder/],
    [{ rooms, limits: { maxRoom: 1 } }, /maxRoom/],
    [{ rooms, limits: { maxRooms: -1 } }, /maxRooms/],
    [{ rooms, allowOrigins: ["game.example/play"] }, /allowOrigins/],
    [{ rooms, trustProxies: ["nginx"] }, /trustProxies/],
  ]) {
    await assert.rejects(async () => new Server(options).listen(0, "127.0.0.1"), { code: "BAD_OPTION", message });
  }
  await assert.rejects(new Server({ rooms, store: false }).listen(undefined), { code: "BAD_OPTION", message: /port/ });
  assert.throws(() => defineRoom(Party, { seats: 0, setup: chat }), { code: "BAD_OPTION", message: /seats/ });
  await assert.rejects(new Lobby(Party, { url: "localhost:8084" }).create(), {
    code: "BAD_OPTION",
    message: /ws:\/\//,
  });
});

test("a closed server frees its port, and can listen again", async (context) => {
  const { server, port, lobby } = await realParty(context);
  const code = await server.createRoom(Party);
  await server.close();
  await assert.rejects(lobby.join(code), { code: "CONNECT_FAILED" });
  await server.listen(`${port}`, "127.0.0.1");
  await assert.rejects(lobby.join(code), { code: "NO_SUCH_ROOM" });
});

test("real cuts and the simulator lose nothing", async (context) => {
  const log = [];
  const { url } = await realParty(context, { setup: (room) => [chat(room), record(room, log)] });
  const proxy = await startProxy(url);
  context.after(() => proxy.stop());
  const socket = simulate({ latency: 5, jitter: 3 });
  const ada = await new Lobby(Party, { url: proxy.url, socket, reconnect: { minDelay: 10, maxDelay: 20 } }).create();
  const heard = collect(ada, "say");
  const texts = Array.from({ length: 60 }, (_, index) => `${index}`);
  for (const [index, text] of texts.entries()) {
    ada.send("say", { text });
    if (index % 10 !== 9) continue;
    (index % 20 === 9 ? proxy : socket).cut();
    await ada.request("play", { card: 1 });
  }
  assert.deepEqual(
    heard.map(({ text }) => text),
    texts,
  );
  assert.equal(log.filter((line) => line === "back 1").length, 6);
  await ada.leave();
});

test("a room's random differs from run to run", async (context) => {
  const draws = new Set();
  for (let i = 0; i < 2; i++)
    await (await realParty(context, { setup: (room) => draws.add(room.random()) })).lobby.create();
  assert.equal(draws.size, 2);
});

test("real timers and ticks run, and none is early", async (context) => {
  let [firedAt, ticked] = [0, 0];
  const setup = (room) => {
    room.timer("soon", () => (firedAt = room.now())).start(30);
    room.timer("never", () => assert.fail("too early")).start(2 ** 32);
    room.tick({ hz: 100 }, (millis) => assert.ok((ticked += millis) <= room.now()));
  };
  await (await realParty(context, { setup })).lobby.create();
  await eventually(() => firedAt > 0 && ticked >= 100);
  assert.ok(firedAt >= 30);
});

test("a socket that does not ask the lobby gets no room", async (context) => {
  const { url, lobby } = await realParty(context);
  const { code } = await lobby.create();
  for (const path of ["party", `party/${code}`]) {
    const [closeCode] = await once(new WebSocket(`${url}/rooms/${path}`), "close");
    assert.ok(closeCode >= 4000, `${closeCode}`);
  }
});
