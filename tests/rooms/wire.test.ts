// Each end against the vectors, with a bare socket as the other.
import assert from "node:assert/strict";
import { on, once } from "node:events";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { array, enumOf, int, map, optional, protocol, string } from "tickwire/protocol";
import { Lobby } from "tickwire/rooms";
import { defineRoom, Refusal, Server } from "tickwire/server";
import { WebSocket } from "ws";
import { seeded } from "../support/seeded.ts";
import vectors from "../vectors/lobby.json" with { type: "json" };

const Cards = protocol("cards", {
  options: { rounds: int(1, 9) },
  meta: { mode: enumOf("casual", "ranked") },
  join: { name: string(24) },
  toRoom: { play: { card: "u8" } },
  replies: { play: { left: "u8" } },
  toPlayer: { emote: { text: "string" } },
});
const [BINARY, JOIN] = [0, 8];
const bytesOf = (hex) => Buffer.from(hex.replaceAll(" ", ""), "hex");
const frameOf = (payload, kind) => Buffer.concat([payload, Buffer.from([0, 0, 0, 0, kind])]);

async function serve(context, definition) {
  const server = new Server({ store: false, rooms: [definition], onError: (error) => assert.fail(error) });
  context.after(() => server.close());
  return `ws://127.0.0.1:${(await server.listen(0, "127.0.0.1")).port}/rooms/${definition.protocol.name}`;
}

/** `next` gives the bytes of each of the room's messages, and then the close code. */
async function dial(url, join) {
  const socket = new WebSocket(url, "tickwire.v1");
  const [frames, closed] = [on(socket, "message", { close: ["close"] }), once(socket, "close")];
  await once(socket, "open");
  socket.send(frameOf(join, JOIN));
  let received = 0;
  async function next() {
    const { value: [frame] = [], done } = await frames.next();
    if (done) return (await closed)[0];
    if (frame.at(-1) === BINARY) received++;
    socket.send(Buffer.from([0, 0, 0, received, 2]));
    return frame.at(-1) === BINARY ? frame.subarray(0, -5) : next();
  }
  const send = (packet) => socket.send(Buffer.concat([packet, Buffer.from([0, 0, 0, received, BINARY])]));
  return { next, send, close: () => socket.close() };
}

test("the manual has every vector", () => {
  const page = readFileSync(new URL("../../docs/protocol.md", import.meta.url), "utf8");
  const texts = [
    vectors.declaration,
    vectors.fingerprint,
    ...[...vectors.joins, ...vectors.packets].map(({ bytes }) => bytes),
  ];
  assert.deepEqual(
    texts.filter((text) => !page.includes(text)),
    [],
  );
});

test("a lobby sends the vectors' join frames", async (context) => {
  context.mock.method(crypto, "getRandomValues", (bytes) => bytes.fill(7));
  const seat = JSON.stringify({ code: "KF7M3X", player: 2, token: Array(16).fill(7) });
  const remember = { getItem: () => seat, setItem() {}, removeItem() {} };
  const sent = [];
  function socket() {
    const fake = { readyState: 1, protocol: "tickwire.v1", close() {} };
    fake.send = (frame) => queueMicrotask(() => sent.push(Buffer.from(frame)) && fake.onclose({ code: 4002 }));
    return fake;
  }
  const lobby = (auth) => new Lobby(Cards, { url: "ws://127.0.0.1:1", socket, auth, remember });
  for (const call of [
    () => lobby().create({ name: "ada" }, { options: { rounds: 3 }, public: true }),
    () => lobby(() => "key").join("KF7M3X", { name: "bob" }),
    () => lobby().match({ name: "ada" }, { where: { mode: "ranked" }, options: { rounds: 3 } }),
    () => lobby().list(),
    () => lobby().rejoin(),
  ]) {
    await assert.rejects(call, { code: "CLOSED_BY_SERVER" });
  }
  assert.deepEqual(
    sent,
    vectors.joins.map(({ bytes }) => frameOf(bytesOf(bytes), JOIN)),
  );
});

test("a server answers the vectors", async (context) => {
  const setup = (room) =>
    room.handle("play", (player, { card }) => {
      if (card === 7) return { left: 6 };
      player.send("emote", { text: "hi" });
      throw new Refusal("NO", "no");
    });
  const url = await serve(context, defineRoom(Cards, { setup }));
  const [create, join, match, list] = vectors.joins.map(({ bytes }) => bytesOf(bytes));
  const [play, reply, emote, refusal, leave] = vectors.packets.map(({ bytes }) => bytesOf(bytes));

  const ada = await dial(url, match);
  const joined = await ada.next();
  assert.deepEqual([...joined.subarray(0, 5)], [36, 0, 0, 1, 6]);
  const listed = Buffer.concat([
    bytesOf("16 02 00"),
    joined.subarray(4, 11),
    bytesOf("00000001 00000032 01 00 0001 01"),
  ]);
  const lister = await dial(url, list);
  assert.deepEqual([await lister.next(), await lister.next()], [listed, 1000]);
  assert.equal(await (await dial(url, join)).next(), 4016);
  const creator = await dial(url, create);
  assert.equal((await creator.next())[1], 0);
  creator.close();

  ada.send(play);
  assert.deepEqual(await ada.next(), reply);
  ada.send(bytesOf("03 10 02 00"));
  assert.deepEqual(await ada.next(), Buffer.concat([emote, refusal]));
  ada.send(leave);
  assert.equal(await ada.next(), 1000);
});

test("what is undeclared or does not fit reaches no handler, and ends that session alone", async (context) => {
  const Strict = protocol("strict", {
    toRoom: { act: { n: int(-1, 1), text: string(2), list: array(optional("f32"), 2), by: map("u32", "bool", 1) } },
    toPlayer: { news: {} },
  });
  const handled = [];
  const url = await serve(
    context,
    defineRoom(Strict, { setup: (room) => room.handle("act", (_, value) => void handled.push(value)) }),
  );
  const fingerprint = Strict.wire.fingerprint.toString(16).padStart(16, "0");
  async function offer(hex) {
    const player = await dial(url, bytesOf(`01 ${fingerprint} 00 00 0000 00 0000 0000 0000`));
    await player.next();
    player.send(Buffer.from([bytesOf(hex).length, ...bytesOf(hex)]));
    const answer = await player.next();
    if (answer[1] === 16) return player.close() ?? "handled";
    assert.equal(await player.next(), 4008);
    return answer.toString("utf8", answer[0] > 127 ? 18 : 17);
  }
  const good = "10 01 01 026869 01 013f800000 00";
  assert.equal(await offer(good), "handled");
  assert.deepEqual(handled.splice(0), [{ n: -1, text: "hi", list: [1], by: new Map() }]);
  for (const [hex, cause] of [
    ["11 01", /no command 17/],
    ["00 01", /no command 0/],
    ["7f 01", /no command 127/],
    ["10 01 04 00 00 00", /act\.n: 2 is not/],
    ["10 01 00 03616263 00 00", /act\.text: its length is 3/],
    ["10 01 00 01ff 00 00", /act\.text: .*UTF-8/],
    ["10 01 00 00 03 000000 00", /act\.list: its length is 3/],
    ["10 01 00 00 01 017fc00000 00", /act\.list\[0\]: NaN is not finite/],
    ["10 01 00 00 00 02 0000000100 0000000200", /act\.by: its length is 2/],
    ["10 01 00 00 00", /act\.by: cannot read/],
    [`${good} 00`, /goes on after/],
  ]) {
    assert.match(await offer(hex), cause);
  }
  assert.deepEqual(handled, []);

  const { random } = seeded(1);
  for (let i = 0; i < 200; i++) {
    const body = bytesOf(good);
    body[2 + random(body.length - 2)] = random(256);
    await offer(body.toString("hex"));
  }
  assert.ok(handled.length > 0 && handled.length < 200);
  for (const { n, text, list } of handled) {
    assert.ok(Math.abs(n) <= 1 && [...text].length <= 2 && list.every((x) => x === undefined || Number.isFinite(x)));
  }
});

test("a damaged join frame is refused or seated, and never harms the server", async (context) => {
  const url = await serve(context, defineRoom(Cards, { setup() {} }));
  const { random, pick } = seeded(2);
  const outcomes = new Set();
  for (let i = 0; i < 300; i++) {
    const frame = bytesOf(pick(vectors.joins[0], vectors.joins[2], vectors.joins[3]).bytes);
    frame[random(frame.length)] = random(4) ? random(8) : random(256);
    const player = await dial(url, frame.subarray(0, random(5) ? frame.length : random(frame.length)));
    const answer = await player.next();
    outcomes.add(typeof answer === "number" ? answer : ["joined", "failed", "list"][answer[1]]);
    player.close();
  }
  for (const outcome of ["joined", "failed", "list", 4008, 4018]) assert.ok(outcomes.has(outcome), `${outcome}`);
  assert.ok(!outcomes.has(1006) && !outcomes.has(1011));
});

test("a mistake in a declaration names its place", () => {
  for (const [name, declaration, message] of [
    ["a/b", {}, /name/],
    ["..", {}, /name/],
    ["game", { toServer: {} }, /no part "toServer"/],
    ["game", { toRoom: { play: { card: "int" } } }, /toRoom\.play: card cannot be int/],
    ["game", { toRoom: { play: "u8" } }, /toRoom\.play/],
    ["game", { replies: { play: {} } }, /answers nothing/],
    ["game", { toPlayer: { 1: {} } }, /cannot be the name/],
  ]) {
    assert.throws(() => protocol(name, declaration), { code: "BAD_ARGUMENT", message });
  }
  for (const make of [
    () => int(2, 1),
    () => int(0, 0.5),
    () => int(-1, 2 ** 31),
    () => string(0),
    () => array("u8", -1),
  ]) {
    assert.throws(make, { code: "OUT_OF_RANGE" });
  }
});
