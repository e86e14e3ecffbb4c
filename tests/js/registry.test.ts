import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate } from "node:timers/promises";
import { Receiver } from "tickwire";
import { openClient } from "../support/fake-socket.ts";
import { packet } from "../support/packets.ts";

test("handlers stack, with a warning, and unhandle removes the newest", async (t) => {
  const { client, socket, warnings } = await openClient(t);
  const seen = [];
  client.handle(1, () => seen.push("old")).handle(1, () => seen.push("new"));
  for (let i = 0; i < 3; i++) {
    socket.receive(packet(1));
    client.unhandle(1);
  }
  assert.deepEqual(seen, ["new", "old"]);
  assert.deepEqual(warnings, ["HANDLER_REPLACED", "UNKNOWN_COMMAND", "NOT_REGISTERED"]);
});

test("removing either of two receivers of a command leaves the other", async (t) => {
  for (const removed of [0, 1]) {
    const { client, socket } = await openClient(t);
    const seen = [];
    const receivers = [0, 1].map((n) => new Receiver().handle(1, () => seen.push(n)));
    client.addReceiver(receivers[0]).addReceiver(receivers[1]).removeReceiver(receivers[removed]).unhandle(1);
    socket.receive(packet(1));
    assert.deepEqual(seen, [1 - removed]);
  }
});

test("adding a receiver twice, or removing one that is not there, is a warning", async (t) => {
  const { client, warnings } = await openClient(t);
  const receiver = new Receiver().handle(1, () => {});
  client.addReceiver(receiver).addReceiver(receiver).removeReceiver(receiver).removeReceiver(receiver);
  assert.deepEqual([warnings, client.receivers], [["ALREADY_REGISTERED", "NOT_REGISTERED"], []]);
});

test("a subclass is set up once, and is its handlers' this", async (t) => {
  const { client, socket, warnings } = await openClient(t);
  class Bag extends Receiver {
    items = [];
    setup() {
      this.handle(1, function (r) {
        this.items.push([r.readByte(), this.client === client]);
      });
    }
  }
  const bag = new Bag();
  client.addReceiver(bag).removeReceiver(bag).addReceiver(bag);
  socket.receive(packet(1, [5]));
  assert.deepEqual([bag.name, bag.items, warnings], ["Bag", [[5, true]], []]);
});

test("each observer has its own reader, and its remover removes only it", async (t) => {
  const { client, socket, warnings } = await openClient(t);
  const seen = [];
  const observer = (r) => seen.push(r.readByte());
  const stop = client.observe(1, observer);
  client.observe(1, observer);
  socket.receive(packet(1, [5]));
  assert.deepEqual(warnings, []);
  stop();
  stop();
  client.handle(1, (r) => seen.push(-r.readByte()));
  socket.receive(packet(1, [6]));
  assert.deepEqual(seen, [5, 5, -6, 6]);
});

test("a swap of receivers holds from the next packet of the same message", async (t) => {
  const { client, socket, warnings } = await openClient(t);
  const seen = [];
  const world = new Receiver("world").handle(700, (r) => seen.push(r.readByte()));
  const login = new Receiver("login").handle(1203, () => client.removeReceiver(login).addReceiver(world));
  client.addReceiver(login);
  socket.receive(packet(700, [1]), packet(1203), packet(700, [2]), packet(1203), packet(700, [3]));
  assert.deepEqual(
    [seen, warnings],
    [
      [2, 3],
      ["UNKNOWN_COMMAND", "UNKNOWN_COMMAND"],
    ],
  );
});

test("holds start at the next packet, nest, and release once each", async (t) => {
  const { client, socket } = await openClient(t);
  const [seen, releases] = [[], []];
  client.handle(1, () => releases.push(client.hold(), client.hold()));
  socket.receive(packet(1), packet(2, [1]));
  socket.receive(packet(2, [2]));
  client.handle(2, (r) => seen.push(r.readByte()));
  releases[0]();
  releases[0]();
  assert.deepEqual(seen, []);
  releases[1]();
  assert.deepEqual(seen, [1, 2]);
});

test("the inbox is bounded, even for empty packets", async (t) => {
  const { client, socket, closes } = await openClient(t, { maxInbox: 100_000 });
  const release = client.handle(1, () => {}).hold();
  for (let i = 0; i < 30_000; i++) socket.receive(packet(1));
  assert.equal(socket.closes.length, 1);
  release();
  assert.deepEqual(
    closes.map(({ error }) => error.code),
    ["INBOX_FULL"],
  );
});

test("a handler sees only its own packet's body", async (t) => {
  const { client, socket, errors } = await openClient(t);
  const seen = [];
  client.handle(1, (r) => r.readInt()).handle(2, (r) => seen.push([r.length, r.position, ...r.toBytes()]));
  socket.receive(packet(1, [1, 2]), packet(2, [3]), packet(2));
  assert.deepEqual(seen, [
    [1, 0, 3],
    [0, 0],
  ]);
  assert.deepEqual(
    errors.map(({ cause }) => cause.code),
    ["READ_PAST_END"],
  );
});

test("a handler that throws or rejects is an error that names the command", async (t) => {
  const { client, socket, errors } = await openClient(t);
  const cause = new Error("boom");
  const later = t.mock.fn();
  client.handle(701, () => assert.fail(cause)).handle(702, () => Promise.reject(cause));
  client.handle(703, later).observe(701, later);
  socket.receive(packet(701), packet(702), packet(703));
  await setImmediate();
  assert.deepEqual(
    errors.map((e) => [e.code, e.cmd, e.cause]),
    [701, 702].map((cmd) => ["HANDLER_FAILED", cmd, cause]),
  );
  for (const { message, cmd } of errors) assert.match(message, new RegExp(cmd));
  assert.equal(later.mock.callCount(), 2);
});

test("a handler for a command that the format cannot carry is refused", async (t) => {
  const { client } = await openClient(t);
  const accepted = [-1, 65536, "700", 1.5, NaN, null, undefined].filter((cmd) => {
    try {
      return client.handle(cmd, () => {});
    } catch (error) {
      assert.equal(error.name, "TickwireError");
      return false;
    }
  });
  assert.deepEqual(accepted, []);
});

test("a receiver whose setup throws is not added, and can be added again", async (t) => {
  const { client, socket, warnings } = await openClient(t);
  const handler = t.mock.fn();
  class Flaky extends Receiver {
    tries = 0;
    setup() {
      this.handle(1, handler);
      if (++this.tries === 1) throw new Error("not yet");
    }
  }
  const receiver = new Flaky();
  assert.throws(() => client.addReceiver(receiver), /not yet/);
  assert.deepEqual([client.receivers, receiver.client], [[], undefined]);
  client.addReceiver(receiver);
  socket.receive(packet(1));
  assert.deepEqual([handler.mock.callCount(), warnings], [1, []]);
});

test("each of 1,000 commands reaches its own handler", async (t) => {
  const { client, socket } = await openClient(t);
  const cmds = Array.from({ length: 1000 }, (_, i) => i * 64);
  const seen = [];
  for (const cmd of cmds) client.handle(cmd, () => seen.push(cmd));
  socket.receive(...[...cmds, ...cmds].map((cmd) => packet(cmd)));
  assert.deepEqual(seen, [...cmds, ...cmds]);
});
