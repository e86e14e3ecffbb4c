import assert from "node:assert/strict";
import test from "node:test";
import { message, Receiver } from "tickwire";
import { openClient } from "../support/fake-socket.ts";
import { packet } from "../support/packets.ts";

test("a tap sees each packet once, with the receiver that really gets it", async (t) => {
  const { client, socket, warnings } = await openClient(t);
  const Moved = message("Moved", 2, {});
  const world = new Receiver("world").handle(Moved, () => {});
  const login = new Receiver("login").handle(1, () => client.removeReceiver(login).addReceiver(world));
  const seen = [];
  client.addReceiver(login).tap(({ direction, cmd, receiver, type }) => seen.push([direction, cmd, receiver, type]));
  const reply = client.request(4);
  socket.receive(packet(1), packet(2), packet(3), packet(4));
  await reply;
  assert.deepEqual(seen, [
    ["out", 4, undefined, undefined],
    ["in", 1, "login", undefined],
    ["in", 2, "world", Moved],
    ["in", 3, undefined, undefined],
    ["in", 4, undefined, undefined],
  ]);
  assert.deepEqual(warnings, ["UNKNOWN_COMMAND"]);
});

test("a tap gets a copy in the format's encoding, and stops when it is removed", async (t) => {
  const { client, socket } = await openClient(t, { format: "int32le" });
  const numbers = [];
  const remove = client.tap((tapped) => {
    numbers.push(tapped.reader().readInt());
    tapped.body.fill(0);
  });
  client.send(1, (w) => w.writeInt(7));
  remove();
  remove();
  client.send(1, (w) => w.writeInt(8));
  assert.deepEqual(numbers, [7]);
  assert.equal(socket.sent[0], "010000000400000007000000");
});

test("only a resuming client can ping", async (t) => {
  const { client, socket } = await openClient(t);
  assert.deepEqual([client.ping(), socket.sent], [false, []]);
});
