import assert from "node:assert/strict";
import { test } from "node:test";
import { WebSocket } from "ws";
import { closedClient } from "../support/fake-socket.ts";
import { packet } from "../support/packets.ts";
import { refusedUrl, serveEcho, serveSilence, serveSockets } from "../support/ws-server.ts";

const factories = {
  "Node's WebSocket": undefined,
  "the ws package": (url, protocols) => new WebSocket(url, protocols),
};

for (const [kind, socket] of Object.entries(factories)) {
  test(`${kind}: a packet is echoed, and again after a close`, async (t) => {
    const { client } = closedClient(t, { url: await serveEcho(t), socket });
    for (const text of ["hi😀", "again"]) {
      void client.connect();
      client.send(1001, (w) => w.writeUTF(text));
      const reader = await new Promise((resolve) => client.handle(1001, resolve));
      client.unhandle(1001).close();
      assert.equal(reader.readUTF(), text);
    }
  });

  test(`${kind}: the server's last packet comes before its close`, async (t) => {
    const url = await serveSockets(t, (peer) => {
      peer.send(packet(1));
      peer.close(3001, peer.protocol);
    });
    const { client } = closedClient(t, { url, socket, protocols: "game" });
    const handler = t.mock.fn();
    void client.handle(1, handler).connect();
    const { code, reason } = await new Promise((resolve) => client.on("close", resolve));
    assert.deepEqual([code, reason, handler.mock.callCount()], [3001, "game", 1]);
  });

  test(`${kind}: a refused or malformed address is CONNECT_FAILED`, async (t) => {
    for (const url of [await refusedUrl(), "ws://[", "not an address"]) {
      const { client, closes } = closedClient(t, { url, socket });
      await assert.rejects(client.connect(), { code: "CONNECT_FAILED" });
      assert.equal(closes.length, 1);
    }
  });

  test(`${kind}: a silent server is hung up on at the timeout`, async (t) => {
    const { url, hungUp } = await serveSilence(t);
    const { client, closes } = closedClient(t, { url, socket, connectTimeout: 500 });
    await assert.rejects(client.connect(), { code: "CONNECT_TIMEOUT" });
    await hungUp;
    assert.equal(closes.length, 1);
  });
}
