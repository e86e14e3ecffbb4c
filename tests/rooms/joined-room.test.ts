import assert from "node:assert/strict";
import { test } from "node:test";
import { Receiver } from "tickwire";
import { RoomReceiver } from "tickwire/rooms";
import { chat, collect, ending, virtualParty } from "./support/party.ts";

function greet(room) {
  chat(room);
  room.on("join", (player, { name }) => {
    player.send("count", { n: 1 });
    room.broadcast("say", { from: 0, text: "welcome" });
    player.send("count", { n: 2 });
    if (name === "brief") room.timer("kick", () => player.kick()).start(10);
  });
}

test("handlers that come late get what came before them, in its order, and then what follows", async (context) => {
  const { t, party, lobby } = await virtualParty(context, { setup: greet });
  const ada = await lobby.create();
  await ada.request("say", { text: "loading" });
  const seen = [];
  ada.handle("say", ({ text }) => seen.push(text));
  ada.handle("count", ({ n }) => seen.push(n));
  assert.deepEqual(seen, []);
  t.room(party, ada.code).broadcast("count", { n: 3 });
  await t.advance(20);
  assert.deepEqual(seen, [1, "welcome", 2, "loading", 3]);
});

test("a handler that is added by another handler misses and reorders nothing", async (context) => {
  const { t, party, lobby } = await virtualParty(context);
  const ada = await lobby.create();
  const seen = [];
  ada.handle("over", () => ada.handle("count", ({ n }) => seen.push(n)));
  const player = t.room(party, ada.code).players.get(1);
  for (const args of [["count", { n: 1 }], ["over"], ["count", { n: 2 }]]) player.send(...args);
  await t.advance();
  assert.deepEqual(seen, [1, 2]);
});

test("receivers get the backlog too, and can be removed", async (context) => {
  const { t, lobby } = await virtualParty(context, { setup: greet });
  const ada = await lobby.create();
  class Chat extends RoomReceiver {
    lines = [];
    setup() {
      this.handle("say", function ({ text }) {
        this.lines.push(text);
      });
    }
  }
  const [lines, counts, warnings] = [new Chat(), [], []];
  ada.addReceiver(lines).addReceiver(new Receiver("counts").handle("count", ({ n }) => counts.push(n)));
  await ada.request("say", { text: "one" });
  ada.removeReceiver(lines).on("warning", ({ code }) => warnings.push(code));
  await ada.request("say", { text: "two" });
  await t.advance(20);
  assert.deepEqual([lines.lines, counts, warnings], [["welcome", "one"], [1, 2], ["UNKNOWN_COMMAND"]]);
});

test("a game that sets up after its room has closed still learns all", async (context) => {
  const { t, lobby } = await virtualParty(context, { setup: greet });
  const ada = await lobby.create({ name: "brief" });
  await t.advance(1000);
  const lines = [];
  const [counts, end] = [collect(ada, "count"), ending(ada)];
  ada.addReceiver(new RoomReceiver("chat").handle("say", ({ text }) => lines.push(text)));
  await t.advance();
  assert.deepEqual([counts.length, lines, end.error.code], [2, ["welcome"], "KICKED"]);
  await assert.rejects(ada.request("play", { card: 1 }), { code: "NOT_CONNECTED" });
  await ada.leave();
});

test("direction and limits are enforced where a message is sent", async (context) => {
  const { lobby } = await virtualParty(context);
  const ada = await lobby.create();
  assert.throws(() => ada.send("count", { n: 1 }), { code: "BAD_ARGUMENT", message: /toRoom declares no "count"/ });
  assert.throws(() => ada.handle("play", () => {}), { code: "BAD_ARGUMENT", message: /toPlayer declares no "play"/ });
  for (const x of [NaN, Infinity])
    assert.throws(() => ada.send("move", { x }), { code: "OUT_OF_RANGE", message: /move\.x/ });
  assert.throws(() => ada.send("play"), { code: "BAD_ARGUMENT", message: /play\.card/ });
  await assert.rejects(ada.request("count", { n: 1 }), { code: "BAD_ARGUMENT" });
  await assert.rejects(ada.request(3), { code: "BAD_ARGUMENT" });
});

test("the largest body passes both ways", async (context) => {
  const setup = (room) =>
    room.handle("say", (player, { text }) => player.send("say", { from: 1, text: text.slice(4) }));
  const { lobby } = await virtualParty(context, { setup });
  const ada = await lobby.create();
  const heard = collect(ada, "say");
  const text = "x".repeat((1 << 20) - 3);
  assert.throws(() => ada.send("say", { text: `${text}x` }), { code: "PACKET_TOO_LARGE" });
  await ada.request("say", { text });
  assert.equal(heard[0].text.length, text.length - 4);
});

test("a reply that comes too late reaches no handler of the same name", async (context) => {
  const { t, lobby } = await virtualParty(context, { setup: (room) => room.handle("say", () => {}) }, { latency: 50 });
  const ada = await lobby.create();
  const heard = collect(ada, "say");
  ada.on("warning", () => {});
  await assert.rejects(ada.request("say", { text: "" }, { timeout: 10 }), { code: "REQUEST_TIMEOUT" });
  await t.advance(200);
  assert.deepEqual(heard, []);
});

test("leave delivers what was sent first, also over a cut, and gives up after five seconds", async (context) => {
  const { t, lobby } = await virtualParty(context, {}, { latency: 20 });
  const ada = await lobby.create();
  const [heard, bob, eve] = [collect(ada, "say"), await lobby.join(ada.code), await lobby.join(ada.code)];
  t.cut(bob, 1000);
  bob.send("say", { text: "bye" });
  await bob.leave();
  assert.deepEqual(heard, [{ from: 2, text: "bye" }]);

  t.cut(eve, 60_000);
  const [start, end] = [t.now(), ending(eve)];
  await eve.leave();
  assert.deepEqual([t.now() - start, end.isClosed], [5000, true]);
});

test("a tap sees names and values", async (context) => {
  const { lobby } = await virtualParty(context);
  const ada = await lobby.create();
  const seen = [];
  ada.client.tap(({ direction, cmd, value }) => seen.push([direction, cmd, value]));
  ada.send("say", { text: "hi" });
  await ada.request("play", { card: 2 });
  assert.deepEqual(seen, [
    ["out", "say", { text: "hi" }],
    ["out", "play", { card: 2 }],
    ["in", "say", { from: 1, text: "hi" }],
    ["in", "play (reply)", { left: 1 }],
  ]);
});
