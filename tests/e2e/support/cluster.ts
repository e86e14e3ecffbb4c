// Three server processes, a Redis and the nginx of docs/operations.md without its TLS, and the built client to play against them.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { TestContext } from "node:test";
import { Client, init } from "tickwire";
import { until } from "../../support/clock.ts";
import { freePort } from "../../support/free-port.ts";
import { documentedFlags, documentedSite, startNginx } from "../../support/nginx.ts";
import { startRelay } from "../../support/process.ts";
import { startProxy } from "../../support/proxy.ts";
import { startRedis } from "../../support/redis.ts";

process.env.TICKWIRE_CLUSTER_SECRET = "a secret that only these tests know";
// Each child process has a listener that ends it with this one.
process.setMaxListeners(50);
await init();

/** The first node reaches Redis through `firstNodesRedis`, a proxy. */
export async function startCluster(t: TestContext, flags: string[] = []) {
  const redis = await startRedis();
  const firstNodesRedis = await startProxy(redis.url);
  const urls = [`redis://${firstNodesRedis.address}`, redis.url, redis.url];
  const nodes = await Promise.all(
    urls.map((url) => startRelay(["--log", "error", "--public-rooms", "--redis", url, ...documentedFlags, ...flags])),
  );
  const [port, folder] = [await freePort(), mkdtempSync(join(tmpdir(), "tickwire-cluster-"))];
  const site = documentedSite({
    "server 127.0.0.1:8084 max_fails=0;": nodes.map(({ address }) => `server ${address} max_fails=0;`).join(" "),
    "listen 443 ssl": `listen 127.0.0.1:${port}`,
    " ssl_": " # ssl_",
    "/var/log/nginx": folder,
  });
  const stopNginx = await startNginx(folder, site, port);
  t.after(async () => {
    await Promise.all([stopNginx(), ...nodes.map((node) => node.stop("SIGKILL"))]);
    await Promise.all([redis.stop(), firstNodesRedis.stop()]);
    rmSync(folder, { recursive: true });
  });
  const balancer = { url: `http://127.0.0.1:${port}`, wsUrl: `ws://127.0.0.1:${port}` };
  return { redis, firstNodesRedis, nodes, balancer };
}

/** Asks for a seat at `/rooms/relay` + `room`. The player has an `id` if seated, and otherwise an `ending`. */
export async function knock(t: TestContext, { wsUrl }: { wsUrl: string }, room: string, options = {}) {
  const client = new Client({ url: `${wsUrl}/rooms/relay${room}`, ...options });
  t.after(() => client.destroy());
  let sent = 0;
  const player = {
    client,
    id: undefined,
    ending: undefined,
    numbers: [],
    left: [],
    send(count = 1) {
      for (let i = 0; i < count; i++) client.send(1, (w) => w.writeInt(sent++));
    },
    async ended() {
      await until(() => player.ending);
      return player.ending.code;
    },
  };
  client.handle(0xff00, (r) => (player.id = r.readInt()));
  client.handle(0xff01, () => undefined);
  client.handle(0xff02, (r) => player.left.push(r.readInt()));
  client.handle(1, (r) => player.numbers.push([r.readInt(), r.readInt()][1]));
  client.on("close", ({ error }) => (player.ending = error));
  client.connect().catch(() => undefined);
  await until(() => player.id ?? player.ending);
  return player;
}

/** Knocks until seated. */
export async function persist(t: TestContext, server: { wsUrl: string }, room: string) {
  let player;
  await until(async () => (player = await knock(t, server, room)).id);
  return player;
}

/** Checks that what each of two players sends reaches the other. */
export async function talk(one, other) {
  const heard = [one.numbers.length, other.numbers.length];
  one.send();
  other.send();
  await until(() => one.numbers.length > heard[0] && other.numbers.length > heard[1]);
}

/** The list of rooms, as `{ name: players }`. */
export async function rooms({ url }: { url: string }) {
  const list = (await (await fetch(`${url}/rooms`)).json()) as { name: string; players: number }[];
  return Object.fromEntries(list.map(({ name, players }) => [name, players]));
}
