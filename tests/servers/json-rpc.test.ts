// The preset against two real JSON-RPC servers.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:net";
import { createInterface } from "node:readline";
import { test } from "node:test";
import { JSONRPCClient, JSONRPCErrorException, JSONRPCServer, JSONRPCServerAndClient } from "json-rpc-2.0";
import { Server } from "rpc-websockets";
import { jsonRpc } from "../../dist/formats.js";
import { until } from "../support/clock.ts";
import { startGateway } from "../support/process.ts";
import { serveSockets } from "../support/ws-server.ts";
import { clientOf, next } from "./support.ts";

const NO_FUNDS = { code: 42, message: "no funds", data: { short: 3 } };

/** One connection's end of `json-rpc-2.0`, which leaves the transport to its user. */
function peer(send, notes) {
  const server = new JSONRPCServer({ errorListener() {} });
  const rpc = new JSONRPCServerAndClient(server, new JSONRPCClient((message) => send(JSON.stringify(message))));
  rpc.addMethod("add", ([a, b]) => a + b);
  rpc.addMethod("echo", ({ value }) => value);
  rpc.addMethod("note", (params) => void notes.push(params));
  rpc.addMethod("watch", () => rpc.notify("moved", { x: 1 }));
  rpc.addMethod("askBack", () => rpc.request("name").catch(({ code }) => code));
  rpc.addMethod("buy", () => {
    throw new JSONRPCErrorException(NO_FUNDS.message, NO_FUNDS.code, NO_FUNDS.data);
  });
  return (text) => rpc.receiveAndSend(JSON.parse(text));
}

const servers = {
  async "json-rpc-2.0"(t, notes) {
    const url = await serveSockets(t, (socket) =>
      socket.on(
        "message",
        peer((text) => socket.send(text), notes),
      ),
    );
    return { url };
  },
  async "json-rpc-2.0 on TCP, through the gateway with resume"(t, notes) {
    const server = createServer((socket) =>
      createInterface({ input: socket }).on(
        "line",
        peer((text) => void socket.write(`${text}\r\n`), notes),
      ),
    );
    await once(server.listen(0, "127.0.0.1"), "listening");
    const gateway = await startGateway(`127.0.0.1:${server.address().port}`);
    t.after(() => gateway.stop("SIGKILL").then(() => server.close()));
    return { url: gateway.wsUrl, delimiter: "\n", resume: true };
  },
  async "rpc-websockets"(t, notes) {
    const server = new Server({ host: "127.0.0.1", port: 0 });
    t.after(() => void server.close());
    server.register("add", ([a, b]) => a + b);
    server.register("echo", ({ value }) => value);
    server.register("note", (params) => void notes.push(params));
    server.register("watch", () => void server.emit("moved", { x: 1 }));
    server.register("buy", () => Promise.reject(NO_FUNDS));
    server.event("moved");
    await new Promise((resolve) => server.once("listening", resolve));
    return {
      url: `ws://127.0.0.1:${server.wss.address().port}`,
      onConnect: (link) => link.request("rpc.on", ["moved"]),
    };
  },
};

async function connected(t, serve) {
  const notes = [];
  const rig = clientOf(t, jsonRpc(await serve(t, notes)));
  await rig.client.connect();
  return { ...rig, notes };
}

for (const [name, serve] of Object.entries(servers)) {
  test(`${name}: results and errors`, async (t) => {
    const { client } = await connected(t, serve);
    assert.equal(await client.request("add", [2, 3]), 5);
    const values = [0, false, null, "", "世界😀\n", [1], { error: "only data" }];
    assert.deepEqual(await Promise.all(values.map((value) => client.request("echo", { value }))), values);
    await assert.rejects(client.request("buy"), { code: "REQUEST_FAILED", serverCode: 42, reply: NO_FUNDS });
    await assert.rejects(client.request("missing"), { code: "REQUEST_FAILED", serverCode: -32601 });
  });

  test(`${name}: notifications both ways`, async (t) => {
    const { client, notes, warnings } = await connected(t, serve);
    client.send("note", { text: "hi" });
    const [moved] = await Promise.all([next(client, "moved"), client.request("watch")]);
    assert.deepEqual([moved, notes, warnings], [{ x: 1 }, [{ text: "hi" }], []]);
  });

  test(`${name}: batches of calls and of notifications`, async (t) => {
    const { client, notes } = await connected(t, serve);
    const add = { method: "add", params: [1, 2] };
    assert.deepEqual(await client.request("rpc.batch", [add, { method: "buy" }]), [{ result: 3 }, { error: NO_FUNDS }]);
    assert.deepEqual(await client.request("rpc.batch", [add]), [{ result: 3 }]);
    client.send(
      "rpc.batch",
      [1, 2].map((n) => ({ method: "note", params: [n] })),
    );
    await until(() => notes.length === 2);
    assert.deepEqual(notes, [[1], [2]]);
  });
}

test("a call from the server is answered with Method not found", async (t) => {
  const { client } = await connected(t, servers["json-rpc-2.0"]);
  assert.equal(await client.request("askBack"), -32601);
});
