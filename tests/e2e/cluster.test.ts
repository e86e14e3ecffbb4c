// Leases run in Redis's real time, so the scenarios run side by side, each on a cluster of its own.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { until } from "../support/clock.ts";
import { startProxy } from "../support/proxy.ts";
import { knock, persist, rooms, startCluster, talk } from "./support/cluster.ts";

const RESUME = { resume: true, reconnect: { minDelay: 10, maxDelay: 50 } };
const upTo = (count) => [...Array(count).keys()];
const sum = (numbers) => numbers.reduce((a, b) => a + b);
const each = (nodes, name) => Promise.all(nodes.map((node) => node.metric(name)));

function assertRefused({ ending }, cause: RegExp) {
  assert.equal(ending?.code, "UPSTREAM_FAILED");
  assert.match(ending.message, cause);
}

describe("three nodes behind nginx", { concurrency: 4 }, () => {
  test("joins that race meet in one room, and no game packet passes through Redis", async (t) => {
    const { nodes, balancer, redis } = await startCluster(t);
    const players = await Promise.all(upTo(12).map(() => knock(t, balancer, "/race")));
    assert.equal(new Set(players.map(({ id }) => id)).size, 12);
    assert.deepEqual((await each(nodes, "rooms")).sort(), [0, 0, 1]);
    assert.equal(sum(await each(nodes, "forwarded")), 8);
    await until(async () => (await rooms(balancer)).race === 12);

    const bytesIntoRedis = () => Number(/total_net_input_bytes:(\d+)/.exec(redis.ask("INFO", "stats"))[1]);
    const before = bytesIntoRedis();
    for (const player of players) player.send(1000);
    await until(() => players.every(({ numbers }) => numbers.length === 11_000));
    assert.ok(bytesIntoRedis() - before < 12 * 1000 * 4);
  });

  test("a matched player resumes through any node with Redis gone, and loses nothing", async (t) => {
    const { nodes, balancer, redis } = await startCluster(t);
    const proxy = await startProxy(balancer.wsUrl);
    t.after(() => proxy.stop());
    const far = await knock(t, nodes[1], "");
    const near = await knock(t, { wsUrl: `ws://${proxy.address}` }, "", RESUME);
    await redis.stop();

    const carriers = new Set();
    for (let cut = 1; cut <= 9; cut++) {
      near.send(100);
      far.send(100);
      proxy.cut();
      await until(() => near.client.stats.reconnects === cut && near.client.state === "open");
      await until(async () => sum(await each(nodes, "forwarded")) <= 1);
      carriers.add((await each(nodes, "forwarded")).indexOf(1));
    }
    await until(() => near.numbers.length >= 900 && far.numbers.length >= 900);
    assert.deepEqual([near.numbers, far.numbers, far.left], [upTo(900), upTo(900), []]);
    // The owner, at -1, forwards nothing.
    assert.deepEqual([...carriers].sort(), [-1, 0, 2]);
  });

  test("a killed node's players are told, and its room's name is free within 10 s", async (t) => {
    const { nodes, balancer, redis } = await startCluster(t);
    const direct = await knock(t, nodes[0], "/doomed");
    const forwarded = await knock(t, nodes[1], "/doomed");
    const resuming = await knock(t, balancer, "/doomed", RESUME);
    await nodes[0].stop("SIGKILL");
    const leases = redis.ask("KEYS", "tickwire:1:room:*").split("\n");
    const left = Number(redis.ask("PTTL", leases[0]));
    assert.ok(leases.length === 1 && left > 0 && left <= 6000, `${left} ms are left`);

    assertRefused(await knock(t, nodes[1], "/doomed"), /node cannot be reached/);
    const matched = await knock(t, nodes[2], "");
    assert.equal(matched.id, 1, "matchmaking passes over the dead node's room");
    const endings = await Promise.all([direct, forwarded, resuming].map((player) => player.ended()));
    assert.deepEqual(endings, ["CONNECTION_LOST", "UPSTREAM_FAILED", "RESUME_FAILED"]);

    await sleep(left);
    assert.equal((await knock(t, nodes[1], "/doomed")).id, 1);
    assert.equal((await rooms(nodes[2])).doomed, 1);
  });

  test("a paused node keeps the room that nobody took, and closes the one that was taken", async (t) => {
    const { nodes } = await startCluster(t);
    const [kept, keptToo] = [await knock(t, nodes[1], "/kept"), await knock(t, nodes[2], "/kept", RESUME)];
    const [lost, lostToo] = [await knock(t, nodes[1], "/taken"), await knock(t, nodes[2], "/taken")];
    nodes[1].signal("SIGSTOP");
    keptToo.send(50);
    assertRefused(await knock(t, nodes[0], "/taken"), /node cannot be reached: timed out/);
    const taker = await persist(t, nodes[0], "/taken");
    nodes[1].signal("SIGCONT");

    assert.deepEqual([await lost.ended(), await lostToo.ended()], ["ROOM_FAILED", "ROOM_FAILED"]);
    await talk(taker, await persist(t, nodes[1], "/taken"));
    await until(() => kept.numbers.length >= 50);
    assert.deepEqual(kept.numbers, upTo(50));
    await talk(kept, await persist(t, nodes[0], "/kept"));
    assert.deepEqual(await each(nodes, "rooms"), [1, 1, 0]);
  });

  test("a node that is cut off from Redis plays on, admits nobody, and then yields", async (t) => {
    const { nodes, firstNodesRedis } = await startCluster(t);
    const [one, other] = [await knock(t, nodes[0], "/island"), await knock(t, nodes[1], "/island")];
    firstNodesRedis.stall();
    assertRefused(await knock(t, nodes[0], "/island"), /Redis/);
    await until(async () => (await nodes[0].metric("redis_up")) === 0);
    assertRefused(await knock(t, nodes[0], "/new"), /Redis/);
    assert.equal((await persist(t, nodes[2], "/island")).id, 1);
    await talk(one, other);

    firstNodesRedis.restore();
    assert.deepEqual([await one.ended(), await other.ended()], ["ROOM_FAILED", "ROOM_FAILED"]);
    assert.equal((await persist(t, nodes[0], "/island")).id, 2);
  });

  test("Redis goes down and comes back empty", async (t) => {
    const { nodes, balancer, redis } = await startCluster(t);
    const [one, other] = [await knock(t, nodes[1], "/old"), await knock(t, nodes[2], "/old")];
    await redis.stop();
    for (const room of ["/old", "/new", ""]) assertRefused(await knock(t, balancer, room), /Redis, cannot be reached/);
    assert.equal((await fetch(`${balancer.url}/rooms`)).status, 503);
    await talk(one, other);

    await until(async () => sum(await each(nodes, "redis_up")) === 0);
    await redis.start();
    await until(async () => sum(await each(nodes, "redis_up")) === 3);
    const epoch = Number(redis.ask("GET", "tickwire:1:epoch"));
    assertRefused(await knock(t, balancer, "/new"), /no new room/);
    assert.deepEqual(await rooms(balancer), { old: 2 });
    assert.equal((await knock(t, nodes[0], "/old")).id, 3);

    await persist(t, balancer, "/new");
    assert.ok(Date.now() >= epoch + 6000);
    await talk(one, other);
  });

  test("a draining node frees its names at once, and those whom it forwarded resume elsewhere", async (t) => {
    const { nodes, balancer } = await startCluster(t);
    const own = await knock(t, nodes[0], "/leaving");
    const host = await knock(t, nodes[1], "/staying");
    const plain = await knock(t, nodes[0], "/staying");
    const entrances = [nodes[0].wsUrl];
    const url = () => `${entrances.pop() ?? balancer.wsUrl}/rooms/relay/staying`;
    const resuming = await knock(t, balancer, "", { ...RESUME, url });
    await nodes[0].stop();

    assert.equal((await knock(t, balancer, "/leaving")).id, 1);
    assert.deepEqual([await own.ended(), await plain.ended()], ["SHUTTING_DOWN", "SHUTTING_DOWN"]);
    await talk(host, resuming);
    await until(async () => isDeepStrictEqual(await rooms(balancer), { leaving: 1, staying: 2 }));
    assert.deepEqual([resuming.client.stats.reconnects, host.left], [1, [plain.id]]);
  });

  test("knocking does not keep an empty room's name on a node that has no space for it", async (t) => {
    const { nodes } = await startCluster(t, ["--max-rooms", "1"]);
    (await knock(t, nodes[1], "/old")).client.close();
    await persist(t, nodes[1], "/other");
    assert.equal((await knock(t, nodes[2], "/old")).ending.code, "SERVER_FULL");
    await persist(t, nodes[2], "/old");
    assert.deepEqual(await each(nodes, "rooms"), [0, 1, 1]);
  });

  test("nodes that are gone leave nothing in Redis", async (t) => {
    const { nodes, balancer, redis } = await startCluster(t, ["--seats", "1"]);
    await Promise.all(upTo(6).map(() => knock(t, balancer, "")));
    const survivor = await knock(t, nodes[2], "/survivor");
    await Promise.all([nodes[0].stop("SIGKILL"), nodes[1].stop("SIGKILL")]);
    await until(async () => Number(redis.ask("ZCARD", "tickwire:1:public:relay")) === (await nodes[2].metric("rooms")));
    await nodes[2].stop();
    await survivor.ended();
    await until(() => redis.ask("DBSIZE") === "0");
  });
});
