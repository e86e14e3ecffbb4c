// A resuming client against a scripted server, in virtual time. docs/protocol.md has the frames.
import assert from "node:assert/strict";
import { test } from "node:test";
import { settle, virtualClock } from "../support/clock.ts";
import { closedClient } from "../support/fake-socket.ts";
import { unhex } from "../support/packets.ts";
import { batch } from "../support/timed-client.ts";

const HELLO = "0000000005";
/** A silence and a grace time of a minute each, and the token `aa`. */
const WELCOME = unhex("0000ea60 0000ea60 aa 00000000 06");
const HEARTBEAT = `${batch(9)}0000000000`;

function welcome(socket) {
  Object.assign(socket, { protocol: "tickwire.v1" }).open();
  socket.receive(WELCOME);
  socket.sent.length = 0;
}

/** A client whose first heartbeat is due at 2,000 ms, and whose socket is cut at 1,000. */
function cutClient(t, heartbeat = {}) {
  const clock = virtualClock(t);
  const options = { resume: true, reconnect: { minDelay: 100, maxDelay: 100 }, heartbeat: { cmd: 9, ...heartbeat } };
  const rig = closedClient(t, options);
  void rig.client.connect();
  welcome(rig.sockets[0]);
  clock.advance(1000);
  rig.sockets[0].end(1006);
  return { ...rig, clock };
}

test("a heartbeat keeps its time across a resume", (t) => {
  const { sockets, clock } = cutClient(t);
  clock.advance(400);
  welcome(sockets[1]);
  clock.advance(599);
  assert.deepEqual(sockets[1].sent, []);
  clock.advance(1);
  assert.deepEqual(sockets[1].sent, [HEARTBEAT]);
});

test("one that fell due in the outage leaves at once, and the outage counts as no silence", (t) => {
  const { client, sockets, clock } = cutClient(t, { timeout: 3000 });
  clock.advance(7000);
  sockets[1].open();
  sockets[1].receive(WELCOME);
  assert.deepEqual(sockets[1].sent.slice(1), [HEARTBEAT]);
  clock.advance(2999);
  assert.equal(client.state, "open");
});

test("a reply that is overdue stays so across a resume", async (t) => {
  const { client, sockets, clock } = cutClient(t);
  clock.advance(400);
  welcome(sockets[1]);
  const first = client.request(1, undefined, { timeout: 5 });
  client.flush();
  clock.advance(5);
  sockets[1].end(1006);
  clock.advance(400);
  welcome(sockets[2]);
  await assert.rejects(first, { code: "REQUEST_TIMEOUT" });
  await assert.rejects(client.request(1), { code: "REPLY_OVERDUE" });
});

for (const protocol of ["", "mygame.v1"]) {
  test(`a server that selects "${protocol}" gets no hello`, async (t) => {
    const { client, sockets } = closedClient(t, { resume: true, protocols: "mygame.v1" });
    const connected = client.connect();
    Object.assign(sockets[0], { protocol }).open();
    await assert.rejects(connected, { code: "CONNECT_FAILED", message: /resume needs/ });
    assert.deepEqual([sockets[0].sent, sockets[0].closes.length], [[], 1]);
  });
}

test("nor does it get the token, if it answers in the middle of a session", (t) => {
  const { client, sockets, clock } = cutClient(t);
  clock.advance(400);
  Object.assign(sockets[1], { protocol: "" }).open();
  clock.advance(400);
  welcome(sockets[2]);
  assert.deepEqual([sockets[1].sent, client.state], [[], "open"]);
});

test("a socket that does not say what was selected is taken on trust", (t) => {
  const { client, sockets } = closedClient(t, { resume: true });
  void client.connect();
  sockets[0].open();
  assert.deepEqual(sockets[0].sent, [HELLO]);
});

/** A client in a stand-in for Firefox, which makes a socket wait longer after each one that failed. */
async function firefoxClient(t, network) {
  navigator.buildID = "20181001000000";
  t.after(() => delete navigator.buildID);
  const answer = () => (network.isUp ? Promise.resolve(new Response()) : Promise.reject(new TypeError("no network")));
  const fetch = t.mock.method(globalThis, "fetch", answer);
  const rig = cutClient(t);
  async function wait(attempts) {
    for (let i = 0; i < attempts; i++) {
      await settle();
      rig.clock.advance(100);
      await settle();
      if (!network.isUp && rig.sockets.at(-1).attached) rig.sockets.at(-1).end(1006);
    }
  }
  return { ...rig, fetch, wait };
}

test("in Firefox, an outage costs one failed socket: the other attempts ask /healthz first", async (t) => {
  const network = { isUp: true };
  const { client, sockets, fetch, wait } = await firefoxClient(t, network);
  network.isUp = false;
  await wait(20);
  assert.deepEqual([sockets.length, fetch.mock.calls.at(-1).arguments[0]], [2, "http://127.0.0.1:0/healthz"]);
  network.isUp = true;
  await wait(1);
  welcome(sockets[2]);
  assert.equal(client.state, "open");
});

test("where the page may not fetch, every attempt makes a socket", async (t) => {
  const { sockets, fetch, wait } = await firefoxClient(t, { isUp: false });
  await wait(20);
  assert.deepEqual([sockets.length, fetch.mock.callCount()], [21, 1]);
});
