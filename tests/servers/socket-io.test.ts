// The preset against a real Socket.IO server.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Server } from "socket.io";
import { socketIo } from "../../dist/formats.js";
import { until } from "../support/clock.ts";
import { startProxy } from "../support/proxy.ts";
import { clientOf, closing, next } from "./support.ts";

async function serve(t, settings = {}) {
  const http = createServer();
  const io = new Server(http, settings);
  t.after(() => void io.close());
  await once(http.listen(0, "127.0.0.1"), "listening");
  for (const namespace of [io.of("/"), io.of("/admin")]) {
    namespace.on("connection", (socket) => {
      socket.on("add", (a, b, ack) => ack(a + b, namespace.name));
      socket.on("echo", (...args) => socket.emit("echoed", ...args));
    });
  }
  return { io, url: `http://127.0.0.1:${http.address().port}` };
}

/** An open client, and the server's socket for it. */
async function connected(t, settings = {}, options = {}) {
  const { io, url } = await serve(t, settings);
  const rig = clientOf(t, socketIo({ url, ...options }));
  const [[socket]] = await Promise.all([once(io, "connection"), rig.client.connect()]);
  return { ...rig, socket };
}

test("a bare origin, events both ways, and acknowledgements", async (t) => {
  const { client, socket, warnings } = await connected(t);
  assert.deepEqual(await client.request("add", [2, 3]), [5, "/"]);
  for (const [body, args] of [
    [
      ["世界😀\n", { x: 1 }, null, [7]],
      ["世界😀\n", { x: 1 }, null, [7]],
    ],
    [{ x: 1 }, [{ x: 1 }]],
    ["12", ["12"]],
    [undefined, []],
  ]) {
    client.send("echo", body);
    assert.deepEqual(await next(client, "echoed"), args);
  }
  socket.emit(7, "a numeric event");
  assert.deepEqual([await next(client, 7), warnings], [["a numeric event"], []]);
});

test("acknowledgements find their requests in any order, and a late one finds none", async (t) => {
  const { client, socket, warnings } = await connected(t);
  const acks = [];
  socket.on("later", (ack) => acks.push(ack));
  await assert.rejects(client.request("later", [], { timeout: 1 }), { code: "REQUEST_TIMEOUT" });
  const replies = [client.request("later"), client.request("later")];
  await until(() => acks.length === 3);
  for (const index of [2, 0, 1]) acks[index](index);
  assert.deepEqual([await Promise.all(replies), warnings], [[[1], [2]], []]);
});

test("where the server wants an acknowledgement, the last argument gives it", async (t) => {
  const { client, socket } = await connected(t);
  client.handle("double", ([n, ack]) => ack(2 * n));
  assert.deepEqual(await Promise.all([socket.emitWithAck("double", 4), socket.emitWithAck("double", 5)]), [8, 10]);
});

test("a namespace is the address's path or an option, also for what is sent before it is joined", async (t) => {
  const { url } = await serve(t);
  for (const options of [
    { url: `${url}/admin` },
    { url: new URL("/admin", url) },
    { url: async () => url, namespace: "/admin" },
  ]) {
    const { client } = clientOf(t, socketIo(options));
    client.connect();
    assert.deepEqual(await client.request("add", [1, 1]), [2, "/admin"]);
  }
  const connect = (options) => clientOf(t, socketIo(options)).client.connect();
  await assert.rejects(connect({ url: `${url}/nowhere` }), { code: "CONNECT_FAILED", message: /Invalid namespace/ });
  await assert.rejects(connect({ url: () => `${url}/admin` }), { code: "CONNECT_FAILED", message: /option namespace/ });
});

test("the path, the query and auth reach the server, and onConnect gets the socket's id", async (t) => {
  const { io, url } = await serve(t, { path: "/game" });
  const seen = [];
  const onConnect = async (link, { id }) => seen.push(id, await link.request("add", [1, 2]));
  const { client } = clientOf(
    t,
    socketIo({ url: `${url}?room=a%20b`, path: "/game", auth: { token: "t" }, onConnect }),
  );
  const [[{ id, handshake }]] = await Promise.all([once(io, "connection"), client.connect()]);
  assert.deepEqual([handshake.query.room, handshake.auth, seen], ["a b", { token: "t" }, [id, [3, "/"]]]);
});

test("each reconnect asks auth again, and a middleware's refusal is final", async (t) => {
  const { io, url } = await serve(t);
  const expired = Object.assign(new Error("expired"), { data: { retry: false } });
  io.use(({ handshake }, next) => next(handshake.auth.n < 3 ? undefined : expired));
  io.on("connection", (socket) => socket.on("drop", () => socket.conn.close()));
  let n = 0;
  const { client } = clientOf(t, socketIo({ url, auth: async () => ({ n: ++n }), reconnect: { minDelay: 1 } }));
  client.on("open", () => client.send("drop"));
  client.connect();
  const { error } = await closing(client);
  assert.deepEqual([n, error.code], [3, "CONNECT_FAILED"]);
  assert.deepEqual(error.cause.reply, { message: "expired", data: { retry: false } });
});

test("a disconnect by the server is a kick, and the client's own close reaches the server", async (t) => {
  const kicked = await connected(t, {}, { reconnect: true });
  kicked.socket.disconnect();
  assert.equal((await closing(kicked.client)).error.code, "KICKED");

  const { client, socket } = await connected(t);
  client.close();
  assert.equal((await once(socket, "disconnect"))[0], "transport close");
});

test("pings are answered with no pump and no flush, and their absence ends the connection", async (t) => {
  const { io, url } = await serve(t, { pingInterval: 50, pingTimeout: 400 });
  const proxy = await startProxy(url);
  t.after(() => proxy.stop());
  const { client, warnings } = clientOf(t, socketIo({ url: proxy.url, dispatch: "manual", flush: "manual" }));
  await client.connect();
  await sleep(1000);
  assert.deepEqual([client.state, io.of("/").sockets.size], ["open", 1]);
  proxy.swallow();
  const closed = closing(client);
  await until(() => client.state === "closed");
  client.pump();
  assert.deepEqual([(await closed).error.code, warnings], ["HEARTBEAT_TIMEOUT", []]);
});

test("binary arguments arrive, in events and acknowledgements, up to maxPacket", async (t) => {
  const { client, socket } = await connected(t, {}, { maxPacket: 1000 });
  socket.on("file", (ack) => ack(Buffer.of(9)));
  socket.emit("files", { list: [Buffer.of(1, 2), Buffer.of()] }, "last");
  assert.deepEqual(await next(client, "files"), [{ list: [Uint8Array.of(1, 2), Uint8Array.of()] }, "last"]);
  assert.deepEqual(await client.request("file"), [Uint8Array.of(9)]);
  socket.emit("files", Buffer.alloc(600), Buffer.alloc(600));
  assert.equal((await closing(client)).error.cause.code, "PACKET_TOO_LARGE");
});

test("binary arguments, callbacks and reserved events are refused at the send", async (t) => {
  const { client } = await connected(t);
  const refusal = { name: "TickwireError", code: "BAD_ARGUMENT" };
  for (const body of [
    Uint8Array.of(1),
    [{ file: new ArrayBuffer(1) }],
    [Buffer.of(1)],
    [new Blob([])],
    [1, () => {}],
  ]) {
    assert.throws(() => client.send("echo", body), refusal);
  }
  assert.throws(() => client.send("disconnect"), refusal);
  assert.deepEqual(await client.request("add", [2, 3]), [5, "/"]);
});

test("a message over the server's limit, and a server that only polls, give typed errors", async (t) => {
  const { client } = await connected(t, { maxHttpBufferSize: 100 });
  client.send("echo", "x".repeat(100));
  const { code, error } = await closing(client);
  assert.deepEqual([code, error.code], [1009, "CLOSED_BY_SERVER"]);
  const { url } = await serve(t, { transports: ["polling"] });
  await assert.rejects(clientOf(t, socketIo({ url })).client.connect(), { code: "CONNECT_FAILED" });
});
