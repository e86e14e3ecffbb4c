import assert from "node:assert/strict";
import { test } from "node:test";
import { getEventListeners } from "node:events";
import { closedClient } from "../support/fake-socket.ts";
import { unhex } from "../support/packets.ts";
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

for (const [kind, options] of Object.entries({ plain: {}, "with a heartbeat": { heartbeat: { cmd: 9 } } })) {
  test(`a page that is left frees its seat, and dials only when it is back: ${kind}`, async (t) => {
    const { client, socket, sockets, clock, retries } = await timedClient(t, {
      reconnect,
      flush: "manual",
      ...options,
    });
    client.send(1);
    fire("pagehide");
    assert.deepEqual([socket.sent, socket.closes, socket.attached], [singly(1), [[1000, ""]], false]);
    clock.advance(600_000);
    fire("online");
    void client.connect();
    assert.deepEqual([causes(retries), sockets.length], [["CONNECTION_LOST"], 1]);
    fire("pageshow");
    sockets[1].open();
    assert.equal(client.state, "open");
  });
}

test("without reconnect, leaving the page closes the client, and a connect() from its close waits for the page", async (t) => {
  const { client, socket, sockets, clock, closes } = await timedClient(t);
  client.on("close", () => void client.connect());
  fire("pagehide");
  clock.advance(600_000);
  assert.deepEqual([socket.closes, causes(closes), sockets.length], [[[1000, ""]], ["CONNECTION_LOST"], 1]);
  fire("pageshow");
  sockets[1].open();
  assert.equal(client.state, "open");
});

test("a resuming client ends its session with the code that frees the seat", (t) => {
  const { client, sockets, closes } = closedClient(t, { resume: true });
  void client.connect();
  sockets[0].open();
  sockets[0].receive(unhex("0000ea60 0000ea60 aa 00000000 06"));
  fire("pagehide");
  assert.deepEqual([sockets[0].closes, causes(closes)], [[[1000, ""]], ["RESUME_FAILED"]]);
});

test("leaving the page ends an attempt that is under way", async (t) => {
  const { socket, retry } = await timedClient(t, { reconnect });
  socket.end(1006);
  const attempt = retry();
  fire("pagehide");
  assert.deepEqual([attempt.closes.length, attempt.attached], [1, false]);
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
