import assert from "node:assert/strict";
import { test } from "node:test";
import { angle, array, enumOf, fixed, map, optional, protocol } from "tickwire/protocol";
import { Lobby } from "tickwire/rooms";
import { defineRoom, Server } from "tickwire/server";
import { WebSocket } from "ws";
import vectors from "../vectors/state.json" with { type: "json" };
import { ending, eventually } from "./support/party.ts";
import { sharedRoom } from "./support/shared.ts";

const Game = protocol("game", {
  state: {
    phase: enumOf("day", "night"),
    turn: optional("u64"),
    log: array("string"),
    things: map("u32", { x: fixed(1 / 16), heading: angle(8), mass: "f32", bag: map("string", "f64") }),
  },
});
const create = () => ({ phase: "day", log: [], things: new Map() });

test("a fixed game gives the updates of the vectors, and a page follows them", async (context) => {
  const { t, ada, state } = await sharedRoom(context, Game, { create }, { store: false });
  const packets = [];
  ada.client.tap(({ direction, body }) => direction === "in" && packets.push(Buffer.from(body).toString("hex")));
  for (let n = 1; n <= 12; n++) {
    Object.assign(state, { phase: n < 6 ? "day" : "night", turn: n % 3 ? 2n ** BigInt(5 * n) : undefined });
    state.log = [...state.log.slice(-2), `line ${n}`];
    for (const thing of state.things.values()) {
      Object.assign(thing, { x: thing.x + 3, heading: (n % 2) * -Math.PI + 0 }).bag.set(`${n % 2}`, n / 7);
    }
    state.things.set(n * n, { x: -n, heading: 0, mass: n / 4, bag: new Map() }).delete((n - 4) ** 2);
    await t.advance(250);
    assert.deepEqual(ada.state, state);
  }
  assert.deepEqual(packets, vectors.packets);
});

test("a damaged update closes the room with BAD_MESSAGE, and leaves its state as it was", async (context) => {
  const state = create();
  const server = new Server({
    store: false,
    rooms: [defineRoom(Game, { create: () => state, setup: () => undefined })],
  });
  context.after(() => server.close());
  const url = `ws://127.0.0.1:${(await server.listen(0, "127.0.0.1")).port}`;
  const damage = (message) => message.byteLength > 500 && new Uint8Array(message)[250]++;
  const ada = await new Lobby(Game, {
    url,
    socket: (...args) => new WebSocket(...args).on("message", damage),
  }).create();
  const end = ending(ada);
  state.log.push("x".repeat(500));
  await eventually(() => end.isClosed);
  assert.deepEqual([end.error.code, ada.state.log], ["BAD_MESSAGE", []]);
});
