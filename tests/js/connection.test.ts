import assert from "node:assert/strict";
import { test } from "node:test";
import { closedClient, openClient } from "../support/fake-socket.ts";
import { hex, packet } from "../support/packets.ts";

/** Puts timers and the client's clock on virtual time. */
function useVirtualTime(t) {
  t.mock.timers.enable({ apis: ["setTimeout", "Date"] });
  t.mock.method(performance, "now", () => Date.now());
}

test("connecting times out at 8 s, closes the socket and fires close once", async (t) => {
  useVirtualTime(t);
  const { client, sockets, closes } = closedClient(t);
  const connected = client.connect();
  client.send(1);
  t.mock.timers.tick(7999);
  assert.equal(client.state, "connecting");
  t.mock.timers.tick(1);
  await assert.rejects(connected, { code: "CONNECT_TIMEOUT" });
  assert.equal(sockets[0].closes.length, 1);
  sockets[0].end(1006);
  assert.deepEqual(
    closes.map(({ error, unsent }) => [error?.code, unsent]),
    [["CONNECT_TIMEOUT", 1]],
  );
  assert.equal(client.state, "closed");
});

test("opening cancels the timeout, and the client sends nothing of its own", async (t) => {
  useVirtualTime(t);
  const { client, socket } = await openClient(t);
  t.mock.timers.tick(600_000);
  assert.deepEqual([client.state, socket.binaryType, socket.sent], ["open", "arraybuffer", []]);
});

test("a second connect joins the first", async (t) => {
  const { client, sockets } = closedClient(t);
  const opened = t.mock.fn();
  client.on("open", opened);
  const both = Promise.all([client.connect(), client.connect()]);
  sockets[0].open();
  await both;
  await client.connect();
  assert.deepEqual([sockets.length, opened.mock.callCount()], [1, 1]);
});

test("nothing of an old socket reaches the new one", async (t) => {
  const { client, socket, sockets, closes } = await openClient(t);
  const seen = [];
  client.handle(1, (r) => seen.push(r.readByte()));
  socket.receive(packet(1, [1, 1, 1]).subarray(0, 5));
  client.close();
  const connected = client.connect();
  socket.open();
  assert.equal(client.state, "connecting");
  sockets[1].open();
  await connected;
  socket.receive(packet(1, [2]));
  socket.end(1006);
  sockets[1].receive(packet(1, [3]));
  assert.deepEqual([seen, closes.length, client.state], [[3], 1, "open"]);
});

test("sends while connecting leave in order, before those of an open listener", (t) => {
  const { client, sockets } = closedClient(t);
  client.on("open", () => client.send(3));
  void client.connect();
  assert.ok(client.send(1) && client.send(2));
  sockets[0].open();
  assert.deepEqual(
    sockets[0].sent,
    [1, 2, 3].map((cmd) => hex(packet(cmd))),
  );
});

test("the queue is bounded, even for empty packets, and keeps what it accepted", (t) => {
  const { client, sockets, warnings } = closedClient(t, { maxOutbox: 100_000 });
  void client.connect();
  let accepted = 0;
  while (accepted < 100_000 && client.send(1)) accepted++;
  assert.deepEqual(warnings, ["QUEUE_FULL"]);
  sockets[0].open();
  assert.equal(sockets[0].sent.length, accepted);
});

test("what a failed attempt queued is not sent on the next", (t) => {
  const { client, sockets } = closedClient(t);
  void client.connect();
  client.send(1);
  sockets[0].end(1006);
  void client.connect();
  sockets[1].open();
  assert.deepEqual([client.state, sockets[1].sent], ["open", []]);
});

test("a send while closed is false, with a warning", (t) => {
  const { client, warnings } = closedClient(t);
  assert.equal(client.send(1), false);
  assert.deepEqual(warnings, ["NOT_CONNECTED"]);
});

test("closing while connecting rejects with ABORTED", async (t) => {
  const { client, closes } = closedClient(t);
  const connected = client.connect();
  client.close();
  client.close();
  await assert.rejects(connected, { code: "ABORTED" });
  assert.equal(closes.length, 1);
});

test("close takes only what a browser takes", async (t) => {
  const { client, socket } = await openClient(t);
  for (const args of [[1001], [5000], [65536 + 1000], [1000.5], ["1000"], [1000, "é".repeat(62)], [1000, 5]]) {
    assert.throws(() => client.close(...args), { code: "BAD_ARGUMENT" }, String(args));
  }
  client.close(4999, "a".repeat(123));
  assert.deepEqual(socket.closes, [[4999, "a".repeat(123)]]);
});

test("the server's close code becomes the cause", async (t) => {
  for (const [code, cause] of [
    [1000, undefined],
    [1006, "CONNECTION_LOST"],
    [3500, "CLOSED_BY_SERVER"],
  ]) {
    const { socket, closes } = await openClient(t);
    socket.end(code, "why");
    assert.deepEqual(
      closes.map((info) => [info.code, info.reason, info.error?.code]),
      [[code, "why", cause]],
    );
  }
});

test("held packets and the close of an old socket do not arrive on a new connection", async (t) => {
  const { client, socket, sockets } = await openClient(t);
  const seen = [];
  client.handle(1, () => seen.push(`packet while ${client.state}`));
  client.on("close", () => seen.push(`close while ${client.state}`));
  const release = client.hold();
  socket.receive(packet(1));
  socket.end(1006);
  const connected = client.connect();
  sockets[1].open();
  await connected;
  seen.length = 0;
  release();
  assert.deepEqual(seen, []);
});

test("a timeout beyond setTimeout's range does not fire at once", async (t) => {
  const { client } = closedClient(t, { connectTimeout: 2 ** 32 });
  void client.connect();
  await new Promise((resolve) => setTimeout(resolve, 20));
  assert.equal(client.state, "connecting");
});

test("a packet given to a closing socket is counted as unsent", async (t) => {
  const { client, socket, closes } = await openClient(t);
  socket.readyState = 2;
  client.send(1);
  socket.end(1000);
  assert.deepEqual([socket.sent, closes[0].unsent], [[], 1]);
});

test("a goodbye in the middle of a packet is CONNECTION_LOST", async (t) => {
  const { socket, closes } = await openClient(t);
  socket.receive(packet(1, [1]).subarray(0, 4));
  socket.end(1000);
  assert.equal(closes[0].error.code, "CONNECTION_LOST");
});
