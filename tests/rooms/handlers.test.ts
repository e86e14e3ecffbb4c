import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { Refusal } from "tickwire/server";
import { chat, collect, ending, record, virtualParty } from "./support/party.ts";

/** Waits in game time. */
function sleeper(room) {
  const wakers = new Map();
  const timer = room.timer("sleep", (key) => wakers.get(key)());
  return (millis) => new Promise((resolve) => timer.start(millis, wakers.set(wakers.size, resolve).size - 1));
}

test("a request gets its reply, or with none declared resolves when its handler has finished", async (context) => {
  let isDone = false;
  const setup = (room) => {
    chat(room);
    room.handle("ready", async () => (isDone = await sleep(5, true)));
  };
  const { t, lobby } = await virtualParty(context, { setup }, { latency: 75 });
  const ada = await lobby.create();
  const start = t.now();
  assert.deepEqual(await ada.request("play", { card: 7 }), { left: 6 });
  assert.equal(t.now() - start, 150);
  assert.equal(await ada.request("ready"), undefined);
  assert.ok(isDone);
});

test("while a handler awaits, its own player waits and the others go on; leave comes last", async (context) => {
  const log = [];
  const gate = Promise.withResolvers();
  const setup = (room) => {
    room.on("leave", (player) => log.push(`leave ${player.id}`));
    room.handle("say", async (player, { text }) => {
      log.push(`${text} starts`);
      if (text === "slow") await gate.promise;
      if (text === "other") setImmediate(gate.resolve);
      log.push(`${text} ends`);
    });
    room.handle("ready", () => room.lock());
  };
  const { t, lobby } = await virtualParty(context, { setup, keepSeat: 0 });
  const ada = await lobby.create();
  const bob = await lobby.join(ada.code);
  ada.send("say", { text: "slow" });
  ada.send("say", { text: "next" });
  ada.client.close();
  bob.send("say", { text: "other" });
  await t.advance();
  const slow = ["slow ends", "next starts", "next ends", "leave 1"];
  assert.deepEqual(log, ["slow starts", "other starts", "other ends", ...slow]);
});

test("a refusal reaches its player, and any other throw only the log", async (context) => {
  const setup = (room) => {
    room.handle("play", async (_, { card }) => {
      if (card === 1) throw new Refusal("NOT_YOUR_TURN", "wait for Bob");
      if (card === 2) throw new Error("password=hunter2");
      if (card === 3) throw null;
      return card === 4 ? { left: 256 } : { left: 0 };
    });
  };
  const { t, lobby, errors } = await virtualParty(context, { setup });
  const ada = await lobby.create();
  const refusal = { code: "REQUEST_FAILED", serverCode: "NOT_YOUR_TURN", message: "wait for Bob", cmd: "play" };
  await assert.rejects(ada.request("play", { card: 1 }), refusal);
  assert.deepEqual(errors, []);
  for (const card of [2, 3, 4]) {
    const error = await ada.request("play", { card }).catch((error) => error);
    assert.deepEqual(
      [error.code, error.serverCode, /hunter2|256/.test(error.message)],
      ["REQUEST_FAILED", undefined, false],
    );
  }
  const [thrown, nothing, badReply] = errors.splice(0);
  assert.match(thrown.message, new RegExp(`"play" in party room "${ada.code}"`));
  assert.match(thrown.cause.stack, /handlers\.test\.ts/);
  assert.equal(nothing.cause, null);
  assert.match(badReply.message, /the reply to play\.left/);

  const refusals = [];
  ada.on("refusal", (error) => refusals.push(error.serverCode));
  ada.send("play", { card: 1 });
  await t.advance();
  assert.deepEqual(refusals, ["NOT_YOUR_TURN"]);
  assert.deepEqual(await ada.request("play", { card: 5 }), { left: 0 });
});

test("a message with no handler is refused each time, and logged once", async (context) => {
  const { lobby, errors } = await virtualParty(context);
  const ada = await lobby.create();
  for (let i = 0; i < 2; i++) await assert.rejects(ada.request("ready"), { code: "UNKNOWN_COMMAND" });
  assert.equal(errors.splice(0).length, 1);
});

test("a refused join hears nothing, fires no leave, and frees its seat", async (context) => {
  const log = [];
  const setup = (room) => {
    room.on("join", async (player, { name }) => {
      room.broadcast("count", { n: player.id });
      await sleep(1);
      if (name === "eve") throw new Refusal("BANNED");
      if (name === "bug") throw new TypeError("oops");
    });
    record(room, log);
  };
  const { lobby, errors } = await virtualParty(context, { seats: 2, setup });
  const ada = await lobby.create();
  await assert.rejects(lobby.join(ada.code, { name: "eve" }), { code: "REQUEST_FAILED", serverCode: "BANNED" });
  await assert.rejects(lobby.join(ada.code, { name: "bug" }), { code: "REQUEST_FAILED" });
  assert.match(errors.pop().message, /"join" in party/);
  const counts = collect(await lobby.join(ada.code), "count");
  await Promise.resolve();
  assert.deepEqual(counts, [{ n: 4 }]);
  assert.deepEqual(log, ["join 1", "join 4"]);
});

test("joins wait for an async create, and fail with it", async (context) => {
  const create = async ({ rounds }) => {
    await sleep(5);
    if (rounds === 2) throw new Refusal("TOO_SHORT");
    if (rounds === 3) throw new Error("oops");
    return { rounds };
  };
  const setup = (room) => room.on("join", (player) => player.send("count", { n: room.state.rounds }));
  const { t, lobby, errors } = await virtualParty(context, { create, setup });
  const match = (rounds) => lobby.match({}, { options: { rounds }, where: { map: `${rounds}` } });
  const counts = (await Promise.all([match(1), match(1)])).map((room) => collect(room, "count"));
  await t.advance();
  assert.deepEqual(counts, [[{ n: 1 }], [{ n: 1 }]]);
  await assert.rejects(match(2), { code: "REQUEST_FAILED", serverCode: "TOO_SHORT" });
  await assert.rejects(match(3), { code: "ROOM_FAILED" });
  assert.match(errors.pop().message, /create or setup .* oops/);
  assert.equal((await lobby.list()).length, 1);
});

test("a kick and a close let what was sent arrive, the reply too", async (context) => {
  const log = [];
  const setup = (room) => {
    record(room, log);
    room.handle("say", (player, { text }) => {
      log.push(text);
      player.kick("language");
      player.send("over");
    });
    room.handle("play", async () => {
      room.close();
      room.broadcast("over");
      return sleep(1, { left: 0 });
    });
  };
  const { t, lobby } = await virtualParty(context, { setup }, { latency: 20 });
  const ada = await lobby.create();
  const rooms = [ada, await lobby.join(ada.code), await lobby.join(ada.code)];
  const [overs, ends] = [rooms.map((room) => collect(room, "over")), rooms.map(ending)];
  rooms[1].send("say", { text: "first" });
  rooms[1].send("say", { text: "second" });
  await t.advance(100);
  assert.deepEqual([ends[1].error.code, ends[1].error.message], ["KICKED", "language"]);

  assert.deepEqual(await ada.request("play", { card: 0 }), { left: 0 });
  await t.advance(100);
  assert.deepEqual(overs, [[{}], [{}], [{}]]);
  for (const end of [ends[0], ends[2]]) assert.deepEqual(end, { isClosed: true, error: undefined });
  assert.deepEqual(log.slice(3), ["first", "leave 2 KICKED", "leave 3", "leave 1", "close"]);
});

test("a broadcast can leave out one player, and takes nothing else for one", async (context) => {
  const { t, party, lobby } = await virtualParty(context);
  const ada = await lobby.create();
  const counts = [ada, await lobby.join(ada.code)].map((room) => collect(room, "count"));
  const room = t.room(party, ada.code);
  const except = room.players.get(1);
  room.broadcast("count", { n: 1 }, { except });
  except.send("count", { n: 2 });
  room.broadcast("count", { n: 3 });
  for (const options of [except, 1, { except: 1 }, { except: [except] }, { exclude: except }]) {
    assert.throws(() => room.broadcast("count", { n: 4 }, options), { code: "BAD_OPTION" });
  }
  assert.throws(() => room.broadcast("play", { card: 1 }), {
    code: "BAD_ARGUMENT",
    message: /toPlayer declares no "play"/,
  });
  assert.throws(() => room.broadcast("say", { from: 1, text: "x".repeat(1 << 20) }), { code: "PACKET_TOO_LARGE" });
  await t.advance(20);
  assert.deepEqual(
    counts.map((values) => values.map(({ n }) => n)),
    [
      [2, 3],
      [1, 3],
    ],
  );
});

test("a handler that never settles is reported, and frees its player's queue", async (context) => {
  const setup = (room) => {
    chat(room);
    room.handle("ready", () => new Promise(() => {}));
  };
  const { t, lobby, errors } = await virtualParty(context, { setup }, { handlerTimeout: 3000 });
  const ada = await lobby.create();
  const [stuck, next] = await Promise.allSettled([ada.request("ready"), ada.request("play", { card: 1 })]);
  assert.deepEqual([stuck.reason.code, next.value, t.now()], ["REQUEST_FAILED", { left: 0 }, 3000]);
  assert.match(errors.pop().message, /"ready" .* not settled within the handlerTimeout of 3000 ms/);
});

test("a handler may await game time", async (context) => {
  const setup = (room) => {
    const wait = sleeper(room);
    room.handle("ready", () => wait(4000));
  };
  const { t, lobby } = await virtualParty(context, { setup });
  await (await lobby.create()).request("ready");
  assert.equal(t.now(), 4000);
});

test("a cut fires away and back and loses nothing; a long one ends the stay", async (context) => {
  const log = [];
  const setup = (room) => {
    chat(room);
    record(room, log);
  };
  const { t, party, lobby } = await virtualParty(context, { setup, keepSeat: 45_000 }, { latency: 30 });
  const ada = await lobby.create();
  const bob = await lobby.join(ada.code);
  const [heard, end] = [collect(bob, "say"), ending(bob)];
  for (const event of ["reconnecting", "open"]) bob.on(event, () => log.includes(event) || log.push(event));
  ada.send("say", { text: "in flight" });
  await t.advance(40);
  t.cut(bob, 5000);
  bob.send("say", { text: "while away" });
  await t.advance(1000);
  assert.ok(t.room(party, ada.code).players.get(2).isAway);
  await t.advance(9000);
  assert.deepEqual(
    heard.map(({ text }) => text),
    ["in flight", "while away"],
  );
  assert.deepEqual(log.splice(0).slice(2), ["away 2", "reconnecting", "back 2", "open"]);

  t.cut(bob, 60_000);
  await t.advance(71_000);
  assert.equal(end.error.code, "NO_SUCH_ROOM");
  assert.ok(log.includes("leave 2 RESUME_FAILED"));
  assert.deepEqual([...t.room(party, ada.code).players.keys()], [1]);
});

test("closing a server with no store runs leave and close, and waits for them", async (context) => {
  const log = [];
  const setup = (room) => {
    room.on("close", () => sleep(5));
    record(room, log);
  };
  const { t, lobby } = await virtualParty(context, { setup }, { store: false });
  const end = ending(await lobby.create());
  await t.close();
  assert.deepEqual([log, end.error.code], [["join 1", "leave 1 SHUTTING_DOWN", "close"], "SHUTTING_DOWN"]);
});
