// What belongs to a session outlives its sockets: the built package in Node, through the gateway to an echo server.
import assert from "node:assert/strict";
import { once } from "node:events";
import { type AddressInfo, createServer } from "node:net";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Client, init } from "tickwire";
import { until } from "../support/clock.ts";
import { record } from "../support/fake-socket.ts";
import { startGateway } from "../support/process.ts";
import { startProxy } from "../support/proxy.ts";

await init();

async function connect(t, options = {}, flags = []) {
  const wire: Buffer[] = [];
  const echo = createServer((socket) => {
    socket.on("error", () => socket.destroy()).on("data", (chunk: Buffer) => wire.push(chunk));
    socket.pipe(socket);
  });
  await once(echo.listen(0, "127.0.0.1"), "listening");
  const gateway = await startGateway(`127.0.0.1:${(echo.address() as AddressInfo).port}`, ["--log", "warn", ...flags]);
  const proxy = await startProxy(gateway.wsUrl);
  const client = new Client({ url: proxy.url, resume: true, reconnect: { minDelay: 10, maxDelay: 50 }, ...options });
  t.after(async () => {
    client.destroy();
    await Promise.all([proxy.stop(), gateway.stop("SIGKILL")]);
    echo.close();
  });
  await client.connect();

  async function beginOutage() {
    proxy.refuse();
    proxy.cut();
    await until(() => client.state === "reconnecting");
  }
  return { client, proxy, beginOutage, wire: () => Buffer.concat(wire) };
}

test("a request outlives an outage longer than its timeout, and onConnect runs once", async (t) => {
  const onConnect = t.mock.fn();
  const { client, proxy, beginOutage } = await connect(t, { onConnect, requestTimeout: 1000 });
  proxy.swallow();
  const reply = client.request(5, (w) => w.writeUTF("sword"));
  await beginOutage();
  await sleep(1200);
  proxy.restore();
  assert.equal((await reply).readUTF(), "sword");
  assert.equal(onConnect.mock.callCount(), 1);
});

test("a request rejects when the resume fails", async (t) => {
  const { client, proxy, beginOutage } = await connect(t, {}, ["--resume-grace", "200"]);
  proxy.swallow();
  const rejected = assert.rejects(client.request(5), { code: "CONNECTION_LOST" });
  await beginOutage();
  await rejected;
});

test("a rolling cipher stays in step, and only packets that had not left go stale", async (t) => {
  const shift =
    (sign, key = 0) =>
    ({ cmd }) => ({ cmd: cmd + sign * 100 * key++ });
  const transform = () => ({ outgoing: shift(1), incoming: shift(-1) });
  const { client, proxy, beginOutage, wire } = await connect(t, { transform });
  const seen = record(client, [1, 2, 3, 4, 5], (_, cmd) => cmd);
  proxy.swallow();
  client.send(1, undefined, { latest: "aim", ttl: 1000 });
  await beginOutage();
  client.send(2, undefined, { latest: "aim" });
  client.send(3, undefined, { ttl: 1 });
  client.send(4, undefined, { latest: "aim" });
  client.send(5);
  await sleep(20);
  proxy.restore();
  await until(() => seen.includes(5));
  assert.deepEqual(seen, [1, 4, 5]);
  assert.deepEqual(
    [2, 6, 10].map((at) => wire().readUInt16BE(at)),
    [1, 104, 205],
  );
});

test("JSON in text messages resumes, beside a subprotocol of the game's own", async (t) => {
  const options = { format: { type: "json", frames: "text" }, protocols: "binary" };
  const { client, proxy, beginOutage } = await connect(t, options);
  const seen = record(client, [1], ({ word }) => word);
  proxy.swallow();
  client.send(1, { word: "héllo" } as never);
  await beginOutage();
  client.send(1, { word: "😀" } as never);
  proxy.restore();
  await until(() => seen.length === 2);
  assert.deepEqual(seen, ["héllo", "😀"]);
});

test("a packet that takes longer than the silence crosses a slow link both ways", async (t) => {
  const { client, proxy } = await connect(t, { format: "int32le" }, ["--resume-silence", "400"]);
  proxy.throttle(100_000);
  const body = Uint8Array.from({ length: 100_000 }, (_, index) => index % 251);
  const observed = [];
  client.observe(5, (r) => observed.push(r.readBytes()));
  assert.deepEqual([(await client.request(5, body)).readBytes(), ...observed], [body, body]);
});

test("resume cannot go without reconnecting", () => {
  assert.throws(() => new Client({ url: "ws://127.0.0.1/unused", resume: true, reconnect: false }), {
    code: "BAD_OPTION",
  });
});
