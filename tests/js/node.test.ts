import assert from "node:assert/strict";
import { test } from "node:test";
import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { WebSocket } from "ws";
import { until } from "../support/clock.ts";
import { closedClient } from "../support/fake-socket.ts";
import { startProxy } from "../support/proxy.ts";
import { causes } from "../support/timed-client.ts";
import { serveEcho } from "../support/ws-server.ts";

const factories = { "Node's WebSocket": undefined, "the ws package": (url) => new WebSocket(url) };

for (const [kind, socket] of Object.entries(factories)) {
  test(`${kind}: it recovers from a cut, refusals and a swallowed link`, async (t) => {
    const proxy = await startProxy(await serveEcho(t));
    t.after(proxy.stop);
    const { client, closes } = closedClient(t, {
      url: proxy.url,
      socket,
      reconnect: { minDelay: 10, maxDelay: 50 },
      onConnect: (link) => link.request(1),
    });
    const retries = [];
    client.on("reconnecting", (info) => retries.push(info));
    await client.connect();
    proxy.refuse();
    proxy.cut();
    await until(() => retries.length >= 2);
    const queued = client.request(2, (w) => w.writeUTF("kept"));
    proxy.restore();
    assert.equal((await queued).readUTF(), "kept");
    assert.deepEqual(causes(retries).slice(0, 2), ["CONNECTION_LOST", "CONNECT_FAILED"]);

    retries.length = 0;
    proxy.swallow();
    client.setHeartbeat({ cmd: 9, interval: 50, timeout: 300 });
    await until(() => client.stats.reconnects >= 2);
    assert.deepEqual([causes(retries)[0], closes], ["HEARTBEAT_TIMEOUT", []]);
  });

  for (const end of ["close", "destroy"]) {
    test(`${kind}: the process exits by itself after ${end}()`, async (t) => {
      const script = `
        import { init, Client } from "tickwire";
        ${socket ? 'import { WebSocket } from "ws";' : ""}
        await init();
        const client = new Client({
          url: process.argv[1], socket: ${String(socket)}, reconnect: true, flush: "microtask",
          heartbeat: { cmd: 9, timeout: 60000 }, goodbye: { cmd: 99 },
        });
        await client.connect();
        await client.request(1);
        client.request(2, undefined, { reply: 3, timeout: 60000 }).catch((error) => console.log(error.code));
        client.${end}();`;
      const args = ["--input-type=module", "--eval", script, await serveEcho(t)];
      const { stdout } = await promisify(execFile)(process.execPath, args, {
        cwd: import.meta.dirname,
        timeout: 20_000,
      });
      assert.equal(stdout.trim(), end === "close" ? "ABORTED" : "DESTROYED");
    });
  }
}
