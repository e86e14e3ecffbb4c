import assert from "node:assert/strict";
import { test } from "node:test";
import { getEventListeners } from "node:events";
import { causes, singly, timedClient } from "../support/timed-client.ts";

// The back/forward cache cannot be entered at will, so these tests stand in for the page.
const page = new EventTarget();
globalThis.addEventListener = (type, listener) => page.addEventListener(type, listener);
globalThis.removeEventListener = (type, listener) => page.removeEventListener(type, listener);
const fire = (type, persisted = true) => page.dispatchEvent(Object.assign(new Event(type), { persisted }));
const reconnect = true;

test("online and a restored page try at once, but only between attempts", async (t) => {
  const { sockets } = await timedClient(t, { reconnect });
  fire("online");
  fire("pageshow", false);
  for (const [index, event] of ["online", "pageshow"].entries()) {
    sockets[index].end(1006);
    fire(event);
    fire(event);
    assert.equal(sockets.length, index + 2);
  }
});

test("a restored page replaces a socket that it cannot probe", async (t) => {
  const { sockets, clock, retries } = await timedClient(t, { reconnect });
  fire("pageshow");
  clock.advance(1);
  assert.deepEqual([causes(retries), retries[0].delay, sockets.length], [["CONNECTION_LOST"], 0, 2]);
});

test("a restored page probes a socket if the heartbeat has a timeout", async (t) => {
  const { socket, clock, retries } = await timedClient(t, { reconnect, heartbeat: { cmd: 9, timeout: 3000 } });
  clock.block(60_000);
  fire("pageshow");
  assert.deepEqual([socket.sent, retries], [singly(9), []]);
  clock.advance(3000);
  assert.deepEqual(causes(retries), ["HEARTBEAT_TIMEOUT"]);
});

test("a page that said goodbye and comes back connects again, however often", async (t) => {
  const { client, sockets, clock } = await timedClient(t, { reconnect: { attempts: 2 }, goodbye: { cmd: 99 } });
  for (let visit = 0; visit < 4; visit++) {
    clock.advance(60_000);
    fire("pagehide");
    fire("pageshow");
    assert.deepEqual([sockets[visit].sent, client.state], [singly(99), "reconnecting"]);
    sockets[visit + 1].open();
  }
});

test("a closed client listens to nothing", async (t) => {
  const { client } = await timedClient(t, { reconnect });
  const counts = () => ["online", "pagehide"].map((type) => getEventListeners(page, type).length);
  assert.deepEqual(counts(), [1, 1]);
  client.close();
  assert.deepEqual(counts(), [0, 0]);
});
