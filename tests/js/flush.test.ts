import assert from "node:assert/strict";
import { test } from "node:test";
import { openClient } from "../support/fake-socket.ts";
import { hex, packet } from "../support/packets.ts";
import { batch, singly, timedClient } from "../support/timed-client.ts";

test("microtask: what one task sent leaves as one message, from handlers too", async (t) => {
  const { client, socket } = await openClient(t, { flush: "microtask" });
  client.send(1);
  client.send(2);
  assert.deepEqual(socket.sent, []);
  await Promise.resolve();
  client.handle(5, () => client.send(6));
  socket.receive(packet(5), packet(5));
  await Promise.resolve();
  assert.deepEqual(socket.sent, [batch(1, 2), batch(6, 6)]);
});

test("manual: nothing leaves before flush(), and an empty flush sends nothing", async (t) => {
  const { client, socket, clock } = await timedClient(t, { flush: "manual" });
  client.send(1);
  client.send(2);
  clock.advance(60_000);
  await Promise.resolve();
  assert.deepEqual(socket.sent, []);
  client.flush();
  client.flush();
  assert.deepEqual(socket.sent, [batch(1, 2)]);
});

test("a batch is split at maxBatch, between packets", async (t) => {
  const { client, socket } = await openClient(t, { flush: "manual", maxBatch: 10 });
  for (const cmd of [1, 2, 3]) client.send(cmd);
  client.send(4, new Uint8Array(20));
  client.send(5);
  client.flush();
  assert.deepEqual(socket.sent, [batch(1, 2), batch(3), hex(packet(4, new Uint8Array(20))), batch(5)]);
});

test("only packets that can be told apart share a message", async (t) => {
  const cases = [
    [{ header: [["cmd", "u8"]] }, [1, 2], ["01", "02"]],
    [{ type: "text", frames: "text" }, ["A", "B"], ["A", "B"]],
    [{ type: "text", frames: "text", delimiter: "\n" }, ["A", "B"], ["A\nB\n"]],
    [{ type: "json", frames: "text" }, [1, 2], ['{"pid":1}', '{"pid":2}']],
  ];
  for (const [format, cmds, messages] of cases) {
    const { client, socket } = await openClient(t, { flush: "manual", format });
    for (const cmd of cmds) client.send(cmd);
    client.flush();
    assert.deepEqual(socket.sent, messages);
  }
});

test("immediate: packets that waited still leave one to a message", async (t) => {
  const { client, socket, clock } = await timedClient(t);
  socket.bufferedAmount = 65_536;
  client.send(1);
  client.send(2);
  socket.bufferedAmount = 0;
  clock.advance(50);
  assert.deepEqual(socket.sent, singly(1, 2));
});

test("when a transform fails inside a batch, the packets around it are sent or counted", async (t) => {
  const transform = () => ({ outgoing: ({ cmd }) => (cmd === 3 ? assert.fail("boom") : undefined) });
  const { client, socket, closes } = await openClient(t, { flush: "manual", transform });
  for (const cmd of [1, 2, 3, 4]) client.send(cmd);
  client.flush();
  assert.equal(socket.sent.join("").length / 8 + closes[0].unsent, 4);
});

test("a batch that the socket refuses is counted as unsent", async (t) => {
  const { client, socket, closes } = await openClient(t, { flush: "manual" });
  socket.send = () => assert.fail("refused");
  client.send(1);
  client.send(2);
  client.flush();
  assert.equal(closes[0].unsent, 2);
});
