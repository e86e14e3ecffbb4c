import assert from "node:assert/strict";
import { getEventListeners } from "node:events";
import { test } from "node:test";
import { Client } from "tickwire";
import { simulate } from "tickwire/devtools";
import { settle, until, virtualClock } from "../support/clock.ts";
import { FakeSocket } from "../support/fake-socket.ts";
import { startRelay } from "../support/process.ts";
import { refusedUrl, serveSockets } from "../support/ws-server.ts";

/** An open simulated socket over a fake one, at time 1000. `up` and `down` note when each message arrived. */
function link(t, options = {}) {
  const clock = virtualClock(t);
  const real = new FakeSocket();
  const network = simulate({ ...options, socket: () => real });
  const socket = network("ws://127.0.0.1:0", []);
  const [up, down, closes] = [[], [], []];
  real.send = (data) => up.push([performance.now() - 1000, data]);
  socket.onmessage = ({ data }) => down.push([performance.now() - 1000, data]);
  socket.onclose = (event) => closes.push(event);
  real.open();
  clock.advance(1000);
  return { clock, real, network, socket, up, down, closes };
}

const times = (arrivals) => arrivals.map(([time]) => time);

test("latency is one-way, in each direction, and what is in flight is not buffered", (t) => {
  const { clock, real, socket, up, down } = link(t, { latency: 100 });
  socket.send("up");
  real.receiveText("down");
  assert.equal(socket.bufferedAmount, 0);
  clock.advance(500);
  assert.deepEqual([up, down], [[[100, "up"]], [[100, "down"]]]);
  assert.equal(clock.timers.size, 0);
});

test("what arrives at a real socket that is closing is not sent", (t) => {
  const { clock, real, socket, up } = link(t, { latency: 100 });
  socket.send("late");
  real.readyState = 2;
  clock.advance(500);
  assert.deepEqual(up, []);
});

test("jitter spans its range, keeps order, and repeats with the seed", (t) => {
  function delays(seed, gap) {
    const { clock, socket, up } = link(t, { latency: 100, jitter: 30, seed });
    const sent = Array.from({ length: 300 }, (_, i) => String(i));
    for (const text of sent) clock.advance(gap, socket.send(text));
    clock.advance(200);
    assert.deepEqual(
      up.map(([, text]) => text),
      sent,
    );
    t.mock.restoreAll();
    return times(up).map((time, i) => time - i * gap);
  }
  const spaced = delays(7, 200);
  assert.deepEqual(
    [Math.min(...spaced), Math.max(...spaced)].map((ms) => Math.round(ms / 5) * 5),
    [70, 130],
  );
  assert.deepEqual(delays(7, 200), spaced);
  assert.notDeepEqual(delays(8, 200), spaced);
  for (let seed = 0; seed < 10; seed++) assert.ok(delays(seed, 1).every((ms) => ms >= 70 && ms <= 131));
});

test("bandwidth paces bytes, shows in bufferedAmount, and a change applies to the backlog", (t) => {
  const { clock, real, network, socket, up, down } = link(t, { latency: 10, bandwidth: 1000 });
  real.bufferedAmount = 7;
  for (let i = 0; i < 3; i++) socket.send("é".repeat(50));
  real.receive(new Uint8Array(50));
  assert.equal(socket.bufferedAmount, 307);
  clock.advance(150);
  assert.equal(socket.bufferedAmount, 207);
  network.bandwidth = 2000;
  clock.advance(500);
  assert.deepEqual([times(up), times(down), socket.bufferedAmount], [[110, 185, 235], [60], 7]);
});

test("a lower latency lets nothing overtake", (t) => {
  const { clock, network, socket, up } = link(t, { latency: 100 });
  socket.send("a");
  network.set({ latency: 0 });
  socket.send("b");
  clock.advance(100);
  assert.deepEqual(up.flat(), [100, "a", 100, "b"]);
});

test("a stall holds both directions and loses nothing", (t) => {
  const { clock, real, network, socket, up, down } = link(t, { latency: 10 });
  real.receiveText("flying");
  network.stall(300);
  socket.send("held");
  clock.advance(299);
  assert.deepEqual([up, down, socket.bufferedAmount, network.stalled], [[], [], 4, true]);
  clock.advance(100);
  assert.deepEqual([times(up), times(down), network.stalled], [[310], [301], false]);
});

test("either side's close follows its last message", (t) => {
  const ours = link(t, { latency: 50 });
  ours.socket.send("bye");
  ours.socket.close(3001, "done");
  assert.deepEqual(ours.real.closes, []);
  ours.clock.advance(50);
  assert.deepEqual([times(ours.up), ours.real.closes, ours.clock.timers.size], [[50], [[3001, "done"]], 0]);
  t.mock.restoreAll();

  const theirs = link(t, { latency: 50 });
  theirs.real.receiveText("bye");
  theirs.real.end(4002, "kicked");
  assert.deepEqual(theirs.closes, []);
  theirs.clock.advance(50);
  assert.deepEqual([times(theirs.down), theirs.closes], [[50], [{ code: 4002, reason: "kicked" }]]);
});

test("what a page sends up to its last moment leaves with it, unless a stall holds it", (t) => {
  const page = new EventTarget();
  globalThis.addEventListener = page.addEventListener.bind(page);
  t.after(() => delete globalThis.addEventListener);
  const { network, real, socket, up } = link(t, { latency: 100, bandwidth: 10 });
  const fire = (type) => page.dispatchEvent(new Event(type));
  const sent = () => up.map(([, data]) => data);
  socket.send("before");
  fire("pagehide");
  socket.send("during");
  fire("pageshow");
  socket.send("after");
  network.stall();
  fire("pagehide");
  assert.deepEqual(sent(), ["before", "during"]);
  network.unstall();
  socket.close(1000);
  assert.deepEqual([sent(), real.closes], [["before", "during", "after"], [[1000, undefined]]]);
  assert.deepEqual(getEventListeners(page, "pagehide"), []);
});

test("a cut loses what is on its way, and is 1006 here and 4000 there", async (t) => {
  const { clock, real, network, socket, up, down, closes } = link(t, { latency: 50 });
  socket.send("lost");
  real.receiveText("lost");
  network.cut();
  real.end(4000);
  clock.advance(1000);
  await settle();
  assert.deepEqual([up, down, closes, real.closes], [[], [], [{ code: 1006, reason: "" }], [[4000, undefined]]]);
});

test("a close that cannot get through releases the real socket", (t) => {
  const { clock, real, network, socket } = link(t);
  network.stall();
  socket.close(1000);
  clock.advance(30_000);
  assert.deepEqual(real.closes, [[4000, undefined]]);
});

test("a full queue breaks the link and says why", async (t) => {
  const { real, network, closes } = link(t);
  network.stall();
  const data = new ArrayBuffer(1024 * 1024);
  for (let i = 0; i < 31; i++) real.onmessage({ data });
  assert.deepEqual(real.closes, []);
  real.onmessage({ data });
  await settle();
  assert.deepEqual(closes, [{ code: 1006, reason: "the simulated network's queue is full" }]);
});

test("bad conditions are refused, and change nothing", () => {
  const refusal = { name: "TickwireError", code: "BAD_OPTION" };
  const bad = [null, { latency: -1 }, { jitter: NaN }, { bandwidth: 0 }, { latency: "9" }, { seed: 0.5 }, { lag: 1 }];
  for (const options of bad) assert.throws(() => simulate(options), refusal);
  const network = simulate({ latency: 5 });
  assert.throws(() => network.set({ latency: 9, jitter: -1 }), refusal);
  assert.throws(() => network.stall(-1), { code: "BAD_ARGUMENT" });
  assert.deepEqual([network.latency, network.stalled], [5, false]);
});

test("the selected subprotocol is the real socket's, even if that does not tell", (t) => {
  const { real, socket } = link(t);
  for (const protocol of [undefined, "", "game.v2"]) {
    real.protocol = protocol;
    assert.equal(socket.protocol, protocol);
  }
});

function newClient(t, options) {
  const client = new Client(options);
  t.after(() => client.destroy());
  return client;
}

test("any server gets the subprotocol, and a refused connection fails", async (t) => {
  const protocols = [];
  const url = await serveSockets(t, (peer) => protocols.push(peer.protocol));
  const socket = simulate({ latency: 10 });
  await newClient(t, { url, socket, protocols: "game.v2" }).connect();
  assert.deepEqual(protocols, ["game.v2"]);
  await assert.rejects(newClient(t, { url: await refusedUrl(), socket }).connect(), { code: "CONNECT_FAILED" });
});

/** A player behind a simulated network and a watcher, in one relay room. */
async function relayRoom(t, options) {
  const server = await startRelay();
  t.after(() => server.stop("SIGKILL"));
  const url = `${server.wsUrl}/rooms/relay/test`;
  const network = simulate({ latency: 15, jitter: 10 });
  const [watcher, player] = [{}, { socket: network, ...options }].map((own) => {
    const client = newClient(t, { url, ...own });
    const [numbers, seats] = [[], []];
    client.handle(1, (reader) => numbers.push([reader.readInt(), reader.readInt()][1]));
    ["welcome", "joined", "left"].forEach((name, i) => client.handle(0xff00 + i, () => seats.push(name)));
    return { client, numbers, seats };
  });
  await watcher.client.connect();
  await player.client.connect();
  await until(() => watcher.seats.length === 2 && player.seats.length === 1);
  return { network, watcher, player };
}

test("without resume, a cut is CONNECTION_LOST and frees the seat", async (t) => {
  const { network, watcher, player } = await relayRoom(t, {});
  const closed = new Promise((resolve) => player.client.on("close", resolve));
  network.cut();
  const { code, error } = await closed;
  assert.deepEqual([code, error.code], [1006, "CONNECTION_LOST"]);
  await until(() => watcher.seats.includes("left"));
});

test("with resume, cuts keep the seat and lose no packet", async (t) => {
  const { network, watcher, player } = await relayRoom(t, { resume: true, reconnect: { minDelay: 10, maxDelay: 50 } });
  const sent = Array.from({ length: 60 }, (_, i) => i);
  for (const number of sent) {
    for (const { client } of [watcher, player]) client.send(1, (writer) => writer.writeInt(number));
    await settle();
    if (number % 20 !== 10) continue;
    const { reconnects } = player.client.stats;
    network.cut();
    await until(() => player.client.stats.reconnects > reconnects);
  }
  await until(() => watcher.numbers.length >= 60 && player.numbers.length >= 60);
  assert.deepEqual([watcher.numbers, player.numbers], [sent, sent]);
  assert.deepEqual([watcher.seats, player.seats], [["welcome", "joined"], ["welcome"]]);
});
