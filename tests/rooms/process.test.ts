import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { test } from "node:test";
import { Worker } from "node:worker_threads";
import { Lobby } from "tickwire/rooms";
import { launch } from "../support/process.ts";
import { collect, ending, eventually, Party } from "./support/party.ts";

const NODE = join(import.meta.dirname, "support/node.ts");

for (const signal of ["SIGTERM", "SIGINT"]) {
  test(`${signal} tells the players, waits for "close", and exits with 0`, async (context) => {
    const child = spawn("node", [NODE], { env: { ...process.env, EVENTS: "1" }, stdio: ["ignore", "pipe", "inherit"] });
    context.after(() => child.kill("SIGKILL"));
    let output = "";
    child.stdout.on("data", (text) => (output += text));
    await eventually(() => /listening on \S+\n/.test(output));
    const end = ending(await new Lobby(Party, { url: /listening on (\S+)/.exec(output)[1] }).create());
    child.kill(signal);
    // As `node --watch` and npm pass it on.
    await eventually(() => output.includes("leave"));
    child.kill(signal);
    assert.deepEqual(await once(child, "close"), [0, null]);
    assert.match(output, /\njoin 1\nleave 1 SHUTTING_DOWN\nclose\n$/);
    await eventually(() => end.isClosed);
    assert.equal(end.error.code, "SHUTTING_DOWN");
  });
}

const PLAY = `
  const { Lobby } = await import("tickwire/rooms");
  const { defineRoom, Server } = await import("tickwire/server");
  const { Party } = await import(${JSON.stringify(join(import.meta.dirname, "support/party.ts"))});
  const server = new Server({ store: false, rooms: [defineRoom(Party, { setup: (room) => room.tick({ hz: 50 }, () => {}) })] });
  const { port } = await server.listen(0, "127.0.0.1");
  (await new Lobby(Party, { url: "ws://127.0.0.1:" + port }).create()).now();`;

test("Node exits after close()", () => {
  const options = { input: `${PLAY} await server.close();`, timeout: 20_000, encoding: "utf8" };
  const { status, stderr } = spawnSync("node", ["--input-type=module"], options);
  assert.deepEqual([status, stderr], [0, ""]);
});

test("a worker exits after close(), and one that is terminated frees its port", async () => {
  const inWorker = (more) => new Worker(`(async () => { ${PLAY} ${more} })()`, { eval: true, execArgv: [] });
  assert.deepEqual(await once(inWorker("await server.close();"), "exit"), [0]);
  for (let i = 0; i < 3; i++) {
    const worker = inWorker(`require("node:worker_threads").parentPort.postMessage(port);`);
    const [port] = await once(worker, "message");
    await worker.terminate();
    await eventually(() =>
      fetch(`http://127.0.0.1:${port}`).then(
        () => false,
        () => true,
      ),
    );
  }
});

test("a blocked event loop slows a sender, loses nothing, and drops no session", async (context) => {
  const limits = { resumeSilence: 600, maxByteRate: 1 << 30 };
  const server = await launch("node", [NODE], { ...process.env, OPTIONS: JSON.stringify({ limits }) });
  context.after(() => server.stop());
  const lobby = new Lobby(Party, { url: server.url, maxOutbox: 64 << 20, requestTimeout: 60_000 });
  const ada = await lobby.create();
  const rooms = [ada, await lobby.join(ada.code)];
  const troubles = [];
  for (const room of rooms)
    for (const event of ["reconnecting", "close"]) room.on(event, (info) => troubles.push(info));
  const counts = collect(ada, "count");
  await ada.request("move", { x: 4000 });

  const data = new Uint8Array(60_000);
  for (let i = 0; i < 400; i++) ada.send("upload", { data: data.with(0, i % 256) });
  await new Promise((resolve) => setTimeout(resolve, 1000));
  // The addon's own threads answer, while the game's stands still.
  assert.ok((await server.metric("received_bytes_total")) < 12 << 20);
  assert.ok(ada.client.stats.outbox.packets > 0);
  await eventually(() => counts.length === 400 || troubles.length > 0, 60_000);
  assert.deepEqual([counts.at(-1), troubles], [{ n: 400 }, []]);
});
