import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { setImmediate } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { Client, init, Receiver } from "tickwire";
import { closedClient, FakeSocket, openClient } from "../support/fake-socket.ts";
import { packet } from "../support/packets.ts";

const url = "ws://127.0.0.1:0";

test("the shared client takes its options once, until it is destroyed", () => {
  assert.throws(() => Client.shared(), { name: "TickwireError" });
  const first = Client.shared({ url });
  assert.equal(Client.shared(), first);
  assert.equal(Client.shared({ url }), first);
  assert.throws(() => Client.shared({ url: `${url}/other` }), { code: "BAD_OPTION" });
  Client.destroyShared();
  Client.destroyShared();
  assert.throws(() => first.handle(1, () => {}), { code: "DESTROYED" });
  Client.shared({ url }).destroy();
  assert.notEqual(Client.shared({ url }), first);
  Client.destroyShared();
});

test("clients beside each other share nothing, and outlive a second init", async (t) => {
  const [a, b] = [await openClient(t), await openClient(t)];
  const seen = [];
  b.client.handle(1, (r) => seen.push(r.readByte()));
  await init();
  a.socket.receive(packet(1, [1]), packet(1, [1]).subarray(0, 3));
  a.client.destroy();
  b.socket.receive(packet(1, [2]));
  assert.deepEqual([seen, a.warnings, b.warnings], [[2], ["UNKNOWN_COMMAND"], []]);
});

test("destroy releases the socket, the timer and the receivers, with no event", async (t) => {
  const timers = () => process.getActiveResourcesInfo().filter((kind) => kind === "Timeout").length;
  const { client, sockets, closes } = closedClient(t);
  const receiver = new Receiver();
  const before = timers();
  const connected = client.addReceiver(receiver).connect();
  assert.equal(timers(), before + 1);
  client.destroy();
  assert.equal(timers(), before);
  await assert.rejects(connected, { code: "DESTROYED" });
  // A closure that Rust has dropped would throw.
  sockets[0].onerror?.({});
  assert.deepEqual([sockets[0].attached, sockets[0].closes.length, receiver.client, closes], [false, 1, undefined, []]);
});

test("what a destroyed client handed out does nothing to a later client", async (t) => {
  const old = await openClient(t);
  const leftovers = [old.client.hold(), old.client.observe(1, () => {}), old.client.on("open", () => {})];
  old.client.destroy();
  const { client, socket } = await openClient(t);
  const observer = t.mock.fn();
  client.observe(1, observer);
  const release = client.hold();
  socket.receive(packet(1));
  for (const leftover of leftovers) leftover();
  old.client.close();
  assert.equal(observer.mock.callCount(), 0);
  release();
  assert.equal(observer.mock.callCount(), 1);
});

test("a wrong option is BAD_OPTION, and is named", () => {
  const wrong = {
    url: [undefined, 5],
    connectTimeout: [-1, NaN, "8000"],
    format: ["long"],
    maxInbox: [-1],
    maxOutbox: [NaN],
    protocols: [5, [5]],
    socket: [{}],
    conectTimeout: [1],
  };
  for (const [name, values] of Object.entries(wrong)) {
    for (const value of values) {
      assert.throws(() => new Client({ url, [name]: value }), { code: "BAD_OPTION", message: new RegExp(name) }, name);
    }
  }
  for (const options of [undefined, null, url]) assert.throws(() => new Client(options), { code: "BAD_OPTION" });
});

test("a wrong handler, receiver or event is BAD_ARGUMENT", (t) => {
  const { client } = closedClient(t);
  const calls = [
    () => client.handle(1),
    () => client.observe(1, "f"),
    () => client.addReceiver({}),
    () => client.removeReceiver(undefined),
    () => client.on("closed", () => {}),
    () => client.on("toString", () => {}),
    () => client.on("close"),
  ];
  for (const call of calls) assert.throws(call, { code: "BAD_ARGUMENT" }, String(call));
});

test("warnings go to the console while nothing listens", (t) => {
  const warn = t.mock.method(console, "warn", () => {});
  const client = new Client({ url });
  client.send(1);
  client.on("warning", () => {});
  client.send(1);
  client.destroy();
  assert.equal(warn.mock.callCount(), 1);
});

test("a client before init is NOT_INITIALIZED, and a failed init can be tried again", () => {
  const script = `
    import { setImmediate } from "node:timers/promises";
import { setFlagsFromString } from "node:v8";
import { runInNewContext } from "node:vm";
import { Client, init } from "tickwire/slim";
    import { readFile } from "node:fs/promises";
    try { new Client({ url: "${url}" }); } catch (error) { console.log(error.code); }
    await init(new Uint8Array(8)).catch((error) => console.log(error.code));
    await init(readFile("dist/tickwire.wasm"));
    console.log(new Client({ url: "${url}" }).state);`;
  const output = execFileSync(process.execPath, ["--input-type=module", "-e", script], {
    cwd: import.meta.dirname + "/../..",
    encoding: "utf8",
  });
  assert.equal(output, "NOT_INITIALIZED\nINIT_FAILED\nclosed\n");
});

async function collectGarbage() {
  setFlagsFromString("--expose-gc");
  for (let i = 0; i < 5; i++) {
    await setImmediate();
    runInNewContext("gc")();
  }
}

test("a client that nothing refers to lives until it is destroyed", async () => {
  const socket = new FakeSocket();
  const options = { url, socket: () => socket };
  // In a function of its own, so that no register of this one holds the client.
  const start = () => void new Client(options).connect();
  start();
  socket.open();
  await collectGarbage();
  assert.deepEqual(socket.closes, []);
});

test("a destroyed client lets go of the game's functions", async (t) => {
  const { client } = await openClient(t);
  const register = [(f) => client.handle(1, f), (f) => client.observe(1, f), (f) => client.on("close", f)];
  const functions = register.map((add) => {
    const callback = () => {};
    add(callback);
    return new WeakRef(callback);
  });
  client.destroy();
  await collectGarbage();
  assert.deepEqual(
    functions.map((ref) => ref.deref()),
    [undefined, undefined, undefined],
  );
});
