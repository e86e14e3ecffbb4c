import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { Client } from "tickwire";
import { Clock, Interpolator, Predictor } from "tickwire/netcode";
import { until } from "../support/clock.ts";
import { openClient } from "../support/fake-socket.ts";
import { startRelay } from "../support/process.ts";

const fields = { x: "linear" };
const step = ({ x }, { push }) => ({ x: x + push });
const player = (options) => new Predictor({ fields, state: { x: 0 }, step, ...options });
const refused = (call, code, message) => assert.throws(call, { name: "TickwireError", code, message });

test("entities keep their ids and fields as they come and go", () => {
  const remotes = new Interpolator({ fields: { x: "linear", turn: "degrees", hp: "discrete" }, maxDelay: 50 });
  for (const id of ["a", 7, "c"]) remotes.push(id, 0, { x: 0, turn: 350, hp: 3 }, 0);
  assert.equal(remotes.remove("a"), true);
  remotes.push(7, 100, { x: 10, turn: 10, hp: 2 }, 100);
  remotes.teleport("c", 100, { x: 10, turn: 10, hp: 2 }, 100);
  remotes.push("a", 100, { x: 99, turn: 0, hp: 1 }, 100);
  assert.deepEqual(Object.fromEntries(remotes.sample(100)), {
    7: { x: 5, turn: 360, hp: 3 },
    c: { x: 0, turn: 350, hp: 3 },
    a: { x: 99, turn: 0, hp: 1 },
  });
  assert.equal(remotes.renderTime, 50);
  remotes.clear();
  assert.equal(remotes.sample().size, 0);
});

test("inputs are replayed as they were, and a full queue does not throw", () => {
  const me = player({ maxPending: 3 });
  const keys = { push: 0 };
  const numbers = [1, 2, 4, 8].map((push) => me.input(Object.assign(keys, { push })));
  assert.deepEqual(numbers, [1, 2, 3, undefined]);
  me.reconcile(1, { x: 11 }, 0);
  assert.deepEqual([me.state, me.sample(0), me.sample(200), me.pending], [{ x: 17 }, { x: 7 }, { x: 17 }, 2]);
  me.reset({ x: 0 });
  assert.equal(me.input(keys), 1);
});

test("a step that throws, returns nothing or calls back leaves the predictor as it was", () => {
  let misbehave = () => JSON.parse("{");
  const me = player({ step: () => misbehave() });
  assert.throws(() => me.input({}), SyntaxError);
  misbehave = () => undefined;
  refused(() => me.input({}), "BAD_ARGUMENT", /step returns/);
  misbehave = () => me.state;
  refused(() => me.input({}), "BAD_ARGUMENT", /its own Predictor/);
  misbehave = () => ({ x: 1 });
  assert.equal(me.input({}), 1);
});

test("mistakes are named", () => {
  const remotes = new Interpolator({ fields, maxEntities: 1 });
  remotes.push(1, 0, { x: 0 });
  refused(() => remotes.push(2, 0, { x: 0 }), "QUEUE_FULL", /entities/);
  refused(() => remotes.push(1, 1, { x: NaN }), "BAD_ARGUMENT", /"x"/);
  refused(() => remotes.push(1, null, { x: 0 }), "BAD_ARGUMENT", /server's time/);
  for (const id of [undefined, null, NaN]) refused(() => remotes.push(id, 1, { x: 0 }), "BAD_ARGUMENT", /id cannot/);
  assert.equal(remotes.sample().size, 1);
  refused(() => new Interpolator({ fields: { x: "cubic" } }), "BAD_OPTION", /"linear"/);
  refused(() => new Interpolator({ fields, delay: 1 }), "BAD_OPTION", /"delay"/);
  refused(() => new Interpolator({ fields, minDelay: 9, maxDelay: 1 }), "BAD_OPTION", /greatest delay/);
  refused(() => player({ maxPending: -1 }), "BAD_OPTION", /input limit/);
  refused(() => player().reconcile(0.5, { x: 0 }), "BAD_ARGUMENT", /integer/);
  refused(() => new Clock().addSample({ sentAt: 0, receivedAt: 1 }), "BAD_ARGUMENT", /server's time/);
  refused(() => new Clock({}), "BAD_ARGUMENT", /Client/);
});

test("a clock pings quickly after each opening, then rarely, and stops", (t) => {
  t.mock.timers.enable({ apis: ["setTimeout"] });
  const listeners = new Map();
  let pings = 0;
  const client = {
    state: "open",
    ping: () => ++pings > 0,
    on: (event, listener) => (listeners.set(event, listener), () => listeners.delete(event)),
  };
  const pingsIn = (duration) => {
    pings = 0;
    for (let time = 0; time < duration; time++) t.mock.timers.tick(1);
    return pings;
  };
  const clock = new Clock(client);
  assert.equal(clock.now(), undefined);
  listeners.get("pong")({ sentAt: 0, serverTime: 510, receivedAt: 20 });
  assert.deepEqual([pingsIn(1000), pingsIn(4000), pingsIn(10_000)], [18, 61, 5]);
  listeners.get("open")();
  assert.deepEqual([pingsIn(1000), clock.now(100), clock.roundTrip], [18, 600, 20]);
  listeners.get("close")();
  assert.equal(pingsIn(5000), 0);
  listeners.get("open")();
  assert.equal(clock.offset, undefined);
  clock.stop();
  assert.deepEqual([pingsIn(5000), listeners.size], [0, 0]);
});

test("a clock says so if its client cannot ping", async (t) => {
  const { client } = await openClient(t);
  refused(() => new Clock(client), "BAD_ARGUMENT", /resume: true/);
});

test("a clock reads a real server's time, and starts afresh after its restart", async (t) => {
  let server = await startRelay();
  t.after(() => server.stop("SIGKILL"));
  const url = () => `${server.wsUrl}/rooms/relay/test`;
  const client = new Client({ url, resume: true, reconnect: { minDelay: 10, maxDelay: 50 } });
  t.after(() => client.destroy());
  client.handle(0xff00, () => undefined);
  const clock = new Clock(client);
  const isRight = () => Math.abs(clock.now() - Date.now()) < 100;
  await client.connect();
  await until(isRight);

  const closed = new Promise((resolve) => client.on("close", resolve));
  await server.stop("SIGKILL");
  server = await startRelay();
  assert.equal((await closed).error.code, "RESUME_FAILED");
  const onOpening = new Promise((resolve) => client.on("open", () => resolve(clock.now())));
  await client.connect();
  assert.equal(await onOpening, undefined);
  await until(isRight);
});

test("ten thousand entities keep their own states", () => {
  const remotes = new Interpolator({ fields, maxDelay: 50 });
  const ids = Array.from({ length: 10_000 }, (_, index) => index);
  for (const time of [0, 100]) for (const id of ids) remotes.push(`e${id}`, time, { x: id + time }, time);
  for (const id of ids) if (id % 3) remotes.remove(`e${id}`);
  const expected = ids.filter((id) => id % 3 === 0).map((id) => [`e${id}`, { x: id + 50 }]);
  assert.deepEqual([...remotes.sample(100)], expected);
});

test("what the game drops is collected, with no free()", () => {
  const script = `
    import { Interpolator, Predictor } from "tickwire/netcode";
    const { Instance } = WebAssembly;
    let memory;
    WebAssembly.Instance = function (...args) {
      const instance = new Instance(...args);
      ({ memory } = instance.exports);
      return instance;
    };
    function play() {
      const fields = { x: "linear" };
      const remotes = new Interpolator({ fields });
      const me = new Predictor({ fields, state: { x: 0 }, step: (state) => (me && state) });
      for (let id = 0; id < 1000; id++) remotes.push(id, 0, { x: me.input({ id }) });
    }
    const sizes = [];
    for (let round = 0; round < 60; round++) {
      play();
      gc();
      await new Promise((resolve) => setTimeout(resolve));
      sizes.push(memory.buffer.byteLength);
    }
    console.log(sizes[59] / sizes[9]);`;
  const flags = ["--expose-gc", "--input-type=module", "--eval", script];
  const growth = Number(execFileSync(process.execPath, flags, { cwd: import.meta.dirname, encoding: "utf8" }));
  assert.ok(growth >= 1 && growth < 2, `six times the games took ${growth} times the memory`);
});
