import assert from "node:assert/strict";
import { after, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { serveBlankPage } from "../support/browser.ts";
import { until } from "../support/clock.ts";
import { startProxy } from "../support/proxy.ts";
import { launchTabs } from "../support/tabs.ts";
import { serveSockets } from "../support/ws-server.ts";

const [tabs, site] = await Promise.all([launchTabs(), serveBlankPage()]);
after(() => Promise.all([tabs.stop(), site.stop()]));

// Both are globals of the page.
declare const client, log;

const heartbeat = { cmd: 9, interval: 100, timeout: 1000 };
const reconnect = { minDelay: 20, maxDelay: 100 };

async function connectInPage({ cipher, ...options }) {
  const { init, Client } = await import("tickwire");
  await init();
  const shift =
    (sign, key = 0) =>
    ({ cmd }) => ({ cmd: cmd + sign * key++ });
  if (cipher) options.transform = () => ({ outgoing: shift(1), incoming: shift(-1) });
  Object.assign(globalThis, { client: new Client(options), log: [] });
  for (const event of ["reconnecting", "close"]) client.on(event, ({ error }) => log.push(`${event} ${error?.code}`));
  for (const event of ["warning", "error"]) client.on(event, ({ code }) => log.push(code));
  addEventListener("error", ({ message }) => log.push(message));
  await client.connect();
}

/** A tab whose client is connected through a proxy to an echo server, which notes each message's first command. */
async function play(t, options) {
  const cmds = [];
  const url = await serveSockets(t, (peer) =>
    peer.on("message", (data: Buffer) => {
      cmds.push(data.readUInt16BE(2));
      if (data.length < 1000) peer.send(data);
    }),
  );
  const [proxy, tab] = await Promise.all([startProxy(url), tabs.open(site.url)]);
  t.after(() => Promise.all([tab.close(), proxy.stop()]));
  await tab.run(connectInPage, { url: proxy.url, ...options });
  return { ...tab, proxy, cmds, events: () => tab.run(() => log) };
}

for (const fault of ["swallow", "stall"]) {
  test(`${fault}: HEARTBEAT_TIMEOUT comes long before the browser's close event`, async (t) => {
    const { run, proxy, events } = await play(t, { heartbeat });
    await until(() => run(() => client.stats.roundTrip >= 0));
    proxy[fault]();
    await until(() => run(() => client.state === "closed"));
    assert.deepEqual(await events(), ["close HEARTBEAT_TIMEOUT"]);
  });
}

test("after a cut and refusals, what waited arrives in order, without what went stale", async (t) => {
  const { run, proxy, cmds, events } = await play(t, { reconnect });
  proxy.refuse();
  proxy.cut();
  await until(() => run(() => log.length >= 2));
  await run(() => {
    client
      .handle(1, () => 0)
      .handle(3, () => 0)
      .handle(4, () => 0);
    [{ latest: 1 }, {}, { ttl: 1 }, { latest: 1 }, {}].forEach((marks, cmd) => client.send(cmd, undefined, marks));
  });
  await sleep(20);
  proxy.restore();
  await until(() => cmds.includes(4));
  assert.deepEqual(cmds, [3, 1, 4]);
  assert.deepEqual([...new Set(await events())], ["reconnecting CONNECTION_LOST", "reconnecting CONNECT_FAILED"]);
});

test("a stalled link fills the outbox, and all that was accepted arrives in order", async (t) => {
  const { run, proxy, cmds, events } = await play(t, {});
  proxy.stall();
  const accepted = await run(async () => {
    for (let cmd = 0; cmd < 2000; cmd++) {
      if (!client.send(cmd, new Uint8Array(60_000))) return cmd;
      await new Promise((resolve) => setTimeout(resolve));
    }
  });
  assert.deepEqual(await events(), ["QUEUE_FULL"]);
  proxy.restore();
  await until(() => cmds.length === accepted);
  assert.deepEqual(cmds, [...Array(accepted).keys()]);
});

test("a page frozen for longer than the timeout goes on, with no HEARTBEAT_TIMEOUT", async (t) => {
  const { run, send, cmds, events } = await play(t, { heartbeat, reconnect });
  await run(() => document.addEventListener("freeze", () => log.push("frozen")));
  await send("Page.setWebLifecycleState", { state: "frozen" });
  await sleep(2500);
  const before = cmds.length;
  await send("Page.setWebLifecycleState", { state: "active" });
  await until(() => cmds.length >= before + 3);
  // The socket itself may break while the page is frozen.
  const others = (await events()).filter((event) => event !== "reconnecting CONNECTION_LOST");
  assert.deepEqual([others, await run(() => client.state)], [["frozen"], "open"]);
});

test("a frame longer than the timeout ends nothing", async (t) => {
  const { run, cmds, events } = await play(t, { heartbeat });
  await run(() => {
    for (const end = performance.now() + 2500; performance.now() < end;);
  });
  const before = cmds.length;
  await until(() => cmds.length >= before + 3);
  assert.deepEqual(await events(), []);
});

test("coming online ends the wait between attempts", async (t) => {
  const { run, send, proxy } = await play(t, { reconnect: { minDelay: 600_000, maxDelay: 600_000 } });
  const network = { latency: 0, downloadThroughput: -1, uploadThroughput: -1 };
  await send("Network.enable");
  proxy.cut();
  await until(() => run(() => client.state === "reconnecting"));
  await send("Network.emulateNetworkConditions", { ...network, offline: true });
  await until(() => run(() => !navigator.onLine));
  await send("Network.emulateNetworkConditions", { ...network, offline: false });
  await until(() => run(() => client.state === "open"));
  assert.equal(proxy.connections, 2);
});

test("leaving the page sends what is queued, then the goodbye", async (t) => {
  const { run, send, cmds } = await play(t, { goodbye: { cmd: 99 }, flush: "manual", maxBatch: 4 });
  await run(() => client.send(1));
  await send("Page.navigate", { url: `${site.url}/?elsewhere` });
  await until(() => cmds.includes(99));
  assert.deepEqual(cmds, [1, 99]);
});

test("a hidden page pumps by itself and keeps beating, until it is shown", async (t) => {
  const { run, send, cmds, events } = await play(t, { dispatch: "manualWhileVisible", heartbeat });
  async function queueOne() {
    await run(() => (client.setHeartbeat(null), client.pump(), client.send(1)));
    await until(() => run(() => client.stats.inbox.packets > 0));
  }
  await run(() => void client.handle(1, () => log.push(document.visibilityState)));
  await queueOne();
  const cover = await tabs.open(site.url);
  t.after(cover.close);
  await until(() => run(() => log.length > 0));
  await run((heartbeat) => client.setHeartbeat(heartbeat), heartbeat);
  const before = cmds.length;
  await until(() => cmds.length >= before + 4);
  await send("Page.bringToFront");
  await until(() => run(() => !document.hidden));
  await queueOne();
  assert.deepEqual(await events(), ["hidden"]);
});

test("heartbeats pass through a rolling transform, which starts again on each socket", async (t) => {
  const { run, proxy, cmds, events } = await play(t, { heartbeat, reconnect, cipher: true });
  await until(() => cmds.length >= 3);
  proxy.cut();
  await until(() => cmds.lastIndexOf(11) > 2);
  assert.deepEqual(
    [cmds.slice(0, 3), cmds.slice(cmds.lastIndexOf(9)).slice(0, 3)],
    [
      [9, 10, 11],
      [9, 10, 11],
    ],
  );
  assert.deepEqual(await events(), ["reconnecting CONNECTION_LOST"]);
  assert.ok(await run(() => client.stats.roundTrip >= 0));
});

test("in a Web Worker it finds a dead link, logs in again and batches", async (t) => {
  const { run, proxy, cmds } = await play(t, {});
  const source = `
    import { init, Client } from "${site.url}/dist/slim.js";
    await init();
    const client = new Client({
      ...${JSON.stringify({ url: proxy.url, heartbeat, reconnect })},
      dispatch: "manualWhileVisible", flush: "microtask", onConnect: (link) => link.request(1),
    });
    setInterval(() => client.pump(), 10);
    client.on("reconnecting", ({ error }) => postMessage(error.code) ?? (client.send(2) && client.send(3)));
    client.on("open", () => postMessage("open"));
    client.handle(2, () => {}).handle(3, () => postMessage("echo")).connect();`;
  await run((source) => {
    const worker = new Worker(URL.createObjectURL(new Blob([source], { type: "text/javascript" })), { type: "module" });
    worker.onmessage = ({ data }) => log.push(data);
  }, source);
  await until(() => run(() => log.includes("open")));
  proxy.swallow();
  await until(() => run(() => log.includes("echo")));
  assert.deepEqual(await run(() => log), ["open", "HEARTBEAT_TIMEOUT", "open", "echo"]);
  assert.deepEqual(
    cmds.filter((cmd) => cmd !== 9),
    [1, 1, 2],
  );
});
