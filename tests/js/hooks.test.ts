import assert from "node:assert/strict";
import { test } from "node:test";
import { settle, until, virtualClock } from "../support/clock.ts";
import { closedClient, FakeSocket } from "../support/fake-socket.ts";
import { packet } from "../support/packets.ts";
import { causes, singly, timedClient } from "../support/timed-client.ts";

const boom = new Error("boom");

test("url() gives each attempt a fresh address", async (t) => {
  const [clock, urls, sockets] = [virtualClock(t), [], []];
  const { client } = closedClient(t, {
    reconnect: true,
    url: () => Promise.resolve(new URL(`ws://127.0.0.1:0/?token=${urls.length}`)),
    socket: (url) => (urls.push(url), sockets[sockets.push(new FakeSocket()) - 1]),
  });
  void client.connect();
  await settle();
  sockets[0].open();
  sockets[0].end(1006);
  clock.advance(500);
  await settle();
  assert.deepEqual(urls, ["ws://127.0.0.1:0/?token=0", "ws://127.0.0.1:0/?token=1"]);
});

for (const hook of ["url", "onConnect"]) {
  test(`connectTimeout covers ${hook}, whose late answer changes nothing`, async (t) => {
    const [clock, slow] = [virtualClock(t), Promise.withResolvers()];
    const { client, sockets, closes } = closedClient(t, { [hook]: () => slow.promise });
    const connected = client.connect();
    clock.advance(7000);
    sockets[0]?.open();
    clock.advance(1000);
    await assert.rejects(connected, { code: "CONNECT_TIMEOUT" });
    slow.resolve("ws://127.0.0.1:0");
    await settle();
    assert.deepEqual([client.state, closes.length, sockets.some((s) => s.attached)], ["closed", 1, false]);
  });

  test(`a failing ${hook} is CONNECT_FAILED, with its cause`, async (t) => {
    for (const fault of [() => assert.fail(boom), () => Promise.reject(boom)]) {
      const { client, sockets } = closedClient(t, { [hook]: fault });
      const connected = client.connect();
      sockets[0]?.open();
      await assert.rejects(connected, { code: "CONNECT_FAILED", cause: boom });
    }
  });
}

for (const mode of ["immediate", "manual"]) {
  for (const held of [false, true]) {
    test(`onConnect logs in ahead of the queue: ${mode}${held ? ", held" : ""}`, async (t) => {
      async function onConnect(link) {
        const challenge = await link.request(1);
        await link.request(challenge.readByte());
        link.send(3);
      }
      const { client, sockets, warnings } = closedClient(t, { onConnect, dispatch: mode, flush: mode });
      const release = held ? client.hold() : undefined;
      const connected = client.connect();
      client.send(50);
      sockets[0].open();
      sockets[0].receive(packet(1, [2]));
      await until(() => sockets[0].sent.length >= 2);
      assert.deepEqual([client.state, sockets[0].sent], ["connecting", singly(1, 2)]);
      sockets[0].receive(packet(2));
      await connected;
      release?.();
      client.pump();
      client.flush();
      assert.deepEqual([sockets[0].sent, warnings], [singly(1, 2, 3, 50), []]);
    });
  }
}

test("onConnect runs on every socket, and an old link reaches no new one", async (t) => {
  const links = [];
  const onConnect = (link) => (links.push(link), link.send(1));
  const { client, socket, retry, warnings } = await timedClient(t, { reconnect: true, onConnect });
  socket.end(1006);
  client.send(2);
  const next = retry();
  next.open();
  assert.equal(links[0].send(3), false);
  await assert.rejects(links[0].request(3), { code: "NOT_CONNECTED" });
  assert.deepEqual([next.sent, warnings], [singly(1, 2), ["NOT_CONNECTED"]]);
});

test("a login that fails on a reconnect is tried again, and keeps the outbox", async (t) => {
  let logins = 0;
  const onConnect = () => ++logins === 2 && assert.fail(boom);
  const { client, socket, sockets, retries, retry } = await timedClient(t, { reconnect: true, onConnect });
  socket.end(1006);
  client.send(2);
  retry().open();
  retry().open();
  assert.deepEqual(causes(retries), ["CONNECTION_LOST", "CONNECT_FAILED"]);
  assert.deepEqual([retries[1].error.cause, sockets[1].sent, sockets[2].sent], [boom, [], singly(2)]);
});

test("an event that waits for pump() keeps its own attempt's cause", async (t) => {
  let logins = 0;
  const onConnect = () => ++logins === 2 && assert.fail(boom);
  const options = { reconnect: { maxDelay: 250 }, dispatch: "manual", onConnect };
  const { client, socket, sockets, clock, retries } = await timedClient(t, options);
  socket.end(1006);
  clock.advance(250);
  sockets[1].open();
  clock.advance(250);
  client.pump();
  assert.equal(retries[1].error.cause, boom);
});

test("an abandoned attempt's failure is not blamed for a later one", async (t) => {
  const slow = Promise.withResolvers();
  const urls = [slow.promise, "ws://127.0.0.1:0"];
  const { client, sockets } = closedClient(t, { url: () => urls.shift() });
  void client.connect();
  client.close();
  const connected = client.connect();
  slow.reject(boom);
  await settle();
  sockets[0].end(1006);
  await assert.rejects(connected, (error) => error.code === "CONNECT_FAILED" && error.cause === undefined);
});

for (const end of ["close", "destroy"]) {
  for (const hook of ["url", "onConnect"]) {
    test(`${end}() inside ${hook} leaves no socket`, async (t) => {
      const { client, sockets } = closedClient(t, { [hook]: () => (client[end](), "ws://127.0.0.1:0") });
      const connected = client.connect();
      sockets[0]?.open();
      await assert.rejects(connected, { code: end === "close" ? "ABORTED" : "DESTROYED" });
      assert.deepEqual([client.state, sockets.some((s) => s.attached)], ["closed", false]);
    });
  }
}
