// Real processes on a real SQLite file.
import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { cpSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { DatabaseSync } from "node:sqlite";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Lobby } from "tickwire/rooms";
import { Server } from "tickwire/server";
import { launch } from "../support/process.ts";
import { seeded } from "../support/seeded.ts";
import { eventually } from "./support/party.ts";
import { defineTally, events, Tally, upTo } from "./support/tally.ts";
import { EAGER, keepBusy, startTally, TALLY_NODE, temporaryFolder } from "./support/traffic.ts";

const portOf = ({ url }) => new URL(url).port;

async function create(context, url, options = {}) {
  const room = await new Lobby(Tally, { url, ...EAGER, ...options }).create();
  context.after(() => room.client.close());
  return room;
}

async function listen(context, options, port = 0) {
  const server = new Server({ rooms: [defineTally()], ...options });
  context.after(() => server.close());
  const { port: chosen, adminPort } = await server.listen(port, "127.0.0.1");
  return { server, adminPort, url: `http://127.0.0.1:${chosen}` };
}

test("deploys under traffic lose and repeat nothing, and each new server waits for the old", async (context) => {
  const store = temporaryFolder(context);
  let server = await startTally(context, { store });
  const ada = await create(context, server.url);
  const check = keepBusy(context, [ada, await new Lobby(Tally, { url: server.url, ...EAGER }).join(ada.code)]);
  for (let i = 0; i < 3; i++) {
    const next = startTally(context, { store }, { PORT: portOf(server) });
    await sleep(400);
    await server.stop();
    server = await next;
    await eventually(async () => (await server.metric("resumes_total")) === 2);
  }
  await check();
  assert.equal(await server.metric("restores_total"), 1);
});

test("a deploy lets the running handler finish, and the next server runs what waited behind it", async (context) => {
  const store = temporaryFolder(context);
  const { server, url } = await listen(context, { store });
  const ada = await create(context, url);
  ada.handle("added", () => {});
  const replies = upTo(200).map((n) => ada.request("add", { n, millis: n === 0 ? 200 : undefined }));
  await sleep(50);
  await server.close();
  let room;
  await listen(context, { store, rooms: [defineTally({ setup: (it) => (room = it) })] }, portOf({ url }));
  assert.deepEqual(
    (await Promise.all(replies)).map(({ count }) => count - 1),
    upTo(200),
  );
  assert.deepEqual(room.state.added.get(1), upTo(200));
});

test("a kill at any moment of a save leaves the room whole, with all that save() had confirmed", async (context) => {
  const [store, { random }, env] = [temporaryFolder(context), seeded(1), { BALLAST: 400_000 }];
  let server = await startTally(context, { store }, env);
  const ada = await create(context, server.url);
  const seen = events(ada);
  ada.handle("added", () => {});
  await ada.request("save");
  for (let i = 0; i < 8; i++) {
    let confirmed = ada.state.total;
    const saving = (async () => {
      for (;;) {
        const { count } = await ada.request("add", { n: 0 });
        await ada.request("save");
        confirmed = count;
      }
    })().catch(({ code }) => code);
    await sleep(30 + random(60));
    await server.stop("SIGKILL");
    server = await startTally(context, { store }, { ...env, PORT: portOf(server) });
    assert.equal(await saving, "OUTCOME_UNKNOWN");
    await eventually(() => seen.at(-1) === "went back");
    assert.ok(ada.state.total === confirmed || ada.state.total === confirmed + 1);
    assert.equal(ada.state.players.get(1).count, ada.state.total);
  }
  assert.ok(ada.state.total > 0);
});

test("a handler that outlasts the close timeout leaves its request in doubt, and costs the others nothing", async (context) => {
  const options = { store: temporaryFolder(context), limits: { closeTimeout: 500 } };
  const server = await startTally(context, options);
  const ada = await create(context, server.url);
  const [seen, check] = [
    events(ada),
    keepBusy(context, [await new Lobby(Tally, { url: server.url, ...EAGER }).join(ada.code)]),
  ];
  ada.handle("added", () => {});
  const stuck = ada.request("add", { n: 0, millis: 1500 }).catch(({ code }) => code);
  await sleep(100);
  await server.stop();
  await startTally(context, options, { PORT: portOf(server) });
  assert.equal(await stuck, "OUTCOME_UNKNOWN");
  await check();
  await eventually(() => seen.at(-1) === "rejoin");
  assert.equal(ada.state.players.get(1).count, 0);
});

test("a full disk rejects save() and shows in the metrics, and play goes on", async (context) => {
  const env = { ...process.env, OPTIONS: JSON.stringify({ store: temporaryFolder(context) }), BALLAST: 900_000 };
  const server = await launch("bash", ["-c", 'ulimit -f 400; exec node "$0" 2>/dev/null', TALLY_NODE], env);
  context.after(() => server.stop("SIGKILL"));
  const ada = await create(context, server.url);
  ada.handle("added", () => {});
  await assert.rejects(ada.request("save"), { code: "REQUEST_FAILED" });
  assert.deepEqual(await ada.request("add", { n: 0 }), { count: 1 });
  assert.ok((await server.metric("store_failures_total")) > 0);
  assert.equal(await server.metric("saves_total"), 0);
});

test("the store is in .tickwire by default, and holds no token", async (context) => {
  const cwd = temporaryFolder(context);
  const script = `
    const [{ Lobby }, { Server }] = await Promise.all(${JSON.stringify(["rooms", "server"].map((it) => import.meta.resolve(`tickwire/${it}`)))}.map((it) => import(it)));
    const { defineTally, Tally } = await import(${JSON.stringify(import.meta.resolve("./support/tally.ts"))});
    const server = new Server({ rooms: [defineTally()] });
    const { port } = await server.listen(0, "127.0.0.1");
    const remember = { getItem() {}, setItem: (_, seat) => console.log(seat), removeItem() {} };
    const room = await new Lobby(Tally, { url: "ws://127.0.0.1:" + port, remember }).create();
    await server.close();
    room.client.close();`;
  const { status, stdout } = spawnSync("node", ["--input-type=module"], { input: script, cwd, timeout: 20_000 });
  const { code, token } = JSON.parse(stdout);
  assert.deepEqual([status, readdirSync(join(cwd, ".tickwire"))], [0, [".gitignore", "rooms.sqlite"]]);
  const file = readFileSync(join(cwd, ".tickwire/rooms.sqlite"));
  const forms = [Buffer.from(token), ...["hex", "base64"].map((form) => Buffer.from(token).toString(form))];
  assert.deepEqual(
    [code, ...forms].map((text) => file.includes(text)),
    [true, false, false, false],
  );
});

test("listen names the option if the store is taken, cannot be written, or would be served", async (context) => {
  const store = temporaryFolder(context);
  await listen(context, { store });
  const second = listen(context, { store, limits: { closeTimeout: 1 } });
  await assert.rejects(second, { code: "INIT_FAILED", message: /^store: .*another server is using it/ });
  await assert.rejects(listen(context, { store: join(store, "rooms.sqlite/x") }), {
    code: "INIT_FAILED",
    message: /^store: /,
  });
  await assert.rejects(listen(context, { www: store, store: join(store, "saves") }), {
    code: "BAD_OPTION",
    message: /in www/,
  });
});

// A deploy wrote it, in the first release that saved rooms. It must never change.
const FIXTURE = join(import.meta.dirname, "../fixtures/store-1");
const seat = readFileSync(join(FIXTURE, "seat.json"), "utf8");

function copyFixture(context, sql = "") {
  const store = temporaryFolder(context);
  cpSync(FIXTURE, store, { recursive: true });
  const db = new DatabaseSync(join(store, "rooms.sqlite"));
  db.exec(`UPDATE rooms SET saved_at = unixepoch(); ${sql}`);
  db.close();
  return store;
}

const rejoin = (url) =>
  new Lobby(Tally, { url, remember: { getItem: () => seat, setItem() {}, removeItem() {} } }).rejoin();

test("a store of format 1 opens whole", async (context) => {
  let room, turn;
  const rooms = [defineTally({ spectators: 1, setup: (it) => ([room, turn] = [it, it.timer("turn", () => {})]) })];
  const admit = () => ({ id: "ada" });
  const { server, url, adminPort } = await listen(context, {
    store: copyFixture(context),
    rooms,
    admit,
    admin: { port: 0 },
  });
  const ada = await rejoin(url);
  context.after(() => ada.client.close());
  assert.deepEqual([ada.code, ada.playerId, room.isLocked, room.meta.title], ["KEPT", 1, true, "for ever"]);
  assert.deepEqual([[...room.players.keys()], [...room.spectators.keys()]], [[1, 2], [3]]);
  // The last number had not been handled when the room was saved.
  assert.deepEqual(room.state.added.get(1), [10, 11, 12]);
  assert.deepEqual(room.state.kinds, [
    new Date(5),
    2n ** 70n,
    new Set(["é"]),
    Uint8Array.of(1, 2),
    null,
    undefined,
    -0.5,
  ]);
  assert.equal(room.random(), 0.8967288143473697);
  assert.ok(turn.remaining("a") > 500_000 && turn.remaining("a") < 600_000);
  // The sessions of the other two.
  assert.match(await (await fetch(`http://127.0.0.1:${adminPort}/metrics`)).text(), /^tickwire_awaiting_resume [23]$/m);
  await server.close();
});

test("a damaged save, or one of a later format, is refused and left as it is", async (context) => {
  for (const [edit, message] of [
    ["record = CAST(substr(record, 1, 200) AS BLOB)", /damaged/],
    ["record = unhex('02' || substr(hex(record), 3))", /format 2/],
  ]) {
    const store = copyFixture(context, `UPDATE rooms SET ${edit}`);
    const read = () => {
      const db = new DatabaseSync(join(store, "rooms.sqlite"));
      return [db.prepare("SELECT record FROM rooms").all(), db.close()];
    };
    const before = read();
    const { server, url } = await listen(context, { store });
    await assert.rejects(rejoin(url), { code: "RESTORE_FAILED", message });
    await server.close();
    assert.deepEqual(read(), before);
  }
});
