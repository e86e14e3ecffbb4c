import assert from "node:assert/strict";
import { test } from "node:test";
import { Clock, Interpolator, Predictor } from "tickwire/netcode";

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
