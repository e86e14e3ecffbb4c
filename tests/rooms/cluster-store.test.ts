// Rooms that move between real processes, through a real Redis.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Lobby } from "tickwire/rooms";
import { freePort } from "../support/free-port.ts";
import { startRedis } from "../support/redis.ts";
import { eventually } from "./support/party.ts";
import { events, Tally, upTo } from "./support/tally.ts";
import { EAGER, keepBusy, startTally, temporaryFolder } from "./support/traffic.ts";

const secret = "a secret of the test's own";

async function startCluster(context, count) {
  const redis = await startRedis(["--dir", temporaryFolder(context)]);
  const start = (env) => startTally(context, { cluster: { redis: redis.url, secret } }, env);
  const nodes = await Promise.all(upTo(count).map(() => start()));
  context.after(() => redis.stop());
  return { redis, nodes, start };
}

test.describe("a cluster", { concurrency: true }, () => {
  test("restarts its three nodes in turn under traffic, with nothing lost or repeated", async (context) => {
    const { redis, nodes, start } = await startCluster(context, 3);
    let commands = "";
    const monitor = spawn("redis-cli", ["-u", redis.url, "monitor"]);
    context.after(() => monitor.kill());
    monitor.stdout.on("data", (text) => (commands += text));
    await eventually(() => commands.startsWith("OK"));
    let turn = 0;
    // As a balancer does, which may not know yet that a node is gone.
    const lobby = new Lobby(Tally, { url: () => nodes[turn++ % 3].url, ...EAGER });
    const hosts = await Promise.all(upTo(3).map(() => lobby.create({}, { public: true })));
    const check = keepBusy(context, [
      ...hosts,
      await lobby.match(),
      await lobby.join(hosts[0].code),
      await lobby.join(hosts[1].code),
    ]);
    for (const index of upTo(3)) {
      await sleep(300);
      await nodes[index].stop();
      nodes[index] = await start(index === 1 ? { PORT: new URL(nodes[1].url).port } : {});
    }
    await check();
    await eventually(async () => (await lobby.list()).length === 3);

    // Redis shows each call of a script, and then the commands that it runs.
    let [declared, count] = [[], 0];
    for (const line of commands.split("\n").slice(0, -1)) {
      const [command, ...args] = line.match(/"(\\.|[^"\\])*"/g) ?? [];
      if (command === '"EVALSHA"') declared = args.slice(2, 2 + Number(JSON.parse(args[1])));
      else if (line.includes(" lua] ") && declared.length > 0 && args.length > 0)
        assert.ok(declared.includes(args[0]) && ++count, line);
    }
    assert.ok(count > 100);
  });

  test("brings back the room of a node that dies", async (context) => {
    const { nodes } = await startCluster(context, 2);
    let { url } = nodes[0];
    const lobby = new Lobby(Tally, { url: () => url, ...EAGER });
    const ada = await lobby.create();
    context.after(() => ada.client.close());
    const seen = events(ada.handle("added", () => {}));
    await ada.request("add", { n: 0 });
    await ada.request("save");
    url = nodes[1].url;
    await nodes[0].stop("SIGKILL");
    await eventually(() => seen.length > 1);
    assert.deepEqual([seen, await ada.request("add", { n: 1 })], [["reconnecting", "went back"], { count: 2 }]);
  });

  for (const hasEnded of [false, true]) {
    test(`lets no paused owner ${hasEnded ? "bring back a room that has ended" : "overwrite a newer save"}`, async (context) => {
      const { nodes, start } = await startCluster(context, 2);
      const items = new Map();
      const remember = { getItem: () => items.get(0), setItem: (_, seat) => items.set(0, seat), removeItem() {} };
      const rejoin = ({ url }) => new Lobby(Tally, { url, remember }).rejoin();
      const ada = await new Lobby(Tally, { url: nodes[0].url, remember, shouldReconnect: () => false }).create();
      await ada.request("save");
      // The old owner will wake with a change to save.
      ada.send("add", { n: 0, millis: 500 });
      ada.send("save");
      await sleep(100);
      nodes[0].signal("SIGSTOP");
      await sleep(6000);
      const again = await rejoin(nodes[1]);
      again.handle("added", () => {});
      for (const n of upTo(3)) await again.request("add", { n });
      await again.request("save");
      if (hasEnded) await again.leave();
      else again.client.close();
      await nodes[1].stop();
      nodes[0].signal("SIGCONT");
      await eventually(async () => (await nodes[0].metric("rooms")) === 0);
      await nodes[0].stop();

      const last = await rejoin(await start());
      last?.client.close();
      assert.equal(last?.state.total, hasEnded ? undefined : 3);
    });
  }

  for (const hasSnapshot of [true, false]) {
    test(`saves its rooms again, at a shutdown too, in a Redis that is back ${hasSnapshot ? "from a snapshot" : "empty"}`, async (context) => {
      const { redis, nodes, start } = await startCluster(context, 1);
      const ada = await new Lobby(Tally, { url: () => nodes[0].url, ...EAGER }).create();
      context.after(() => ada.client.close());
      const seen = events(ada.handle("added", () => {}));
      await nodes[0].stop();
      if (hasSnapshot) redis.ask("save");
      nodes[0] = await start();
      await ada.request("add", { n: 0 });
      await ada.request("save");
      await sleep(100);
      const saves = await nodes[0].metric("saves_total");
      await redis.stop();
      await redis.start();
      await eventually(async () => (await nodes[0].metric("saves_total")) > saves);
      assert.deepEqual(await ada.request("add", { n: 1 }), { count: 2 });

      await redis.stop();
      await Promise.all([nodes[0].stop(), sleep(500).then(() => redis.start())]);
      nodes[0] = await start();
      assert.deepEqual([await ada.request("add", { n: 2 }), seen], [{ count: 3 }, ["reconnecting"]]);
    });
  }

  test("reaches Redis over TLS, if it trusts the certificate", async (context) => {
    const [folder, port] = [temporaryFolder(context), await freePort()];
    const [key, cert] = [join(folder, "key.pem"), join(folder, "cert.pem")];
    const subject = [
      "-subj",
      "/CN=redis",
      "-addext",
      "subjectAltName=IP:127.0.0.1",
      "-addext",
      "basicConstraints=CA:FALSE",
    ];
    execFileSync(
      "openssl",
      ["req", "-x509", "-newkey", "ed25519", "-nodes", "-keyout", key, "-out", cert, ...subject],
      { stdio: "ignore" },
    );
    const redis = await startRedis([
      "--tls-port",
      `${port}`,
      "--tls-cert-file",
      cert,
      "--tls-key-file",
      key,
      "--tls-auth-clients",
      "no",
    ]);
    context.after(() => redis.stop());
    const cluster = { redis: `rediss://127.0.0.1:${port}`, secret };
    await assert.rejects(startTally(context, { cluster }));
    const node = await startTally(context, { cluster }, { SSL_CERT_FILE: cert });
    const ada = await new Lobby(Tally, { url: node.url }).create();
    await ada.request("save");
    await ada.leave();
    assert.equal(await node.metric("saves_total"), 1);
  });
});
