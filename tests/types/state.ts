// What the compiler infers of a shared state, and what it refuses.
import { angle, array, enumOf, fixed, map, optional, protocol } from "tickwire/protocol";
import { Lobby } from "tickwire/rooms";
import { defineRoom, near, Server } from "tickwire/server";

const Game = protocol("game", {
  options: { rounds: "u8" },
  state: {
    phase: enumOf("lobby", "playing"),
    turn: optional("u32"),
    isOver: "bool",
    log: array({ kind: enumOf("hit", "miss") }),
    ball: { side: enumOf("left", "right") },
    hands: map("u32", array("u8")),
    things: map("u32", { x: fixed(1), y: fixed(1), heading: angle(8) }),
  },
});

const inferred = defineRoom(Game, {
  create: ({ rounds }) => ({
    ...{ rounds, deck: [] as number[] },
    phase: "lobby",
    isOver: false,
    log: [],
    ball: { side: "left", speed: 1 },
    hands: new Map(),
    things: new Map(),
  }),
  visible: {
    turn: (player, state) => state.turn === player.id,
    hands: (player, key, hand, state) => key === player.id && hand.length < state.rounds,
    things: near({ radius: 300, from: (player, state) => state.things.get(player.id) }),
  },
  setup({ state }) {
    state.phase = "playing";
    state.turn = state.deck.pop();
    state.isOver = true;
    state.log.push({ kind: "hit" });
    state.ball.side = "right";
    state.ball.speed++;
    // @ts-expect-error -- no such phase
    state.phase = "over";
    // @ts-expect-error -- a thing needs all its fields
    state.things.set(1, { x: 1, y: 1 });
  },
});

interface Monster {
  x: number;
  y: number;
  heading: number;
  target?: number;
}

const richer = defineRoom(Game, {
  async create() {
    const things = await Promise.resolve(new Map<number, Monster>());
    return { phase: "lobby", isOver: false, log: [{ kind: "hit" }], ball: { side: "left" }, hands: new Map(), things };
  },
  visible: { things: (player, _, monster) => monster.target === player.id },
  setup({ state }) {
    state.things.set(1, { x: 1, y: 1, heading: 0, target: 2 });
    state.log.push({ kind: "miss" });
  },
});

const Small = protocol("small", { state: { hands: map("u32", "u8") } });
// @ts-expect-error -- a declared member is missing
defineRoom(Small, { create: () => ({ other: 1 }), setup: () => undefined });
// @ts-expect-error -- no such member
defineRoom(Small, { create: () => ({ hands: new Map() }), visible: { hand: () => true }, setup: () => undefined });

export const server = new Server({ rooms: [inferred, richer] });

const room = await new Lobby(Game).create({}, { options: { rounds: 1 } });
room.on("state", ({ phase }) => phase satisfies "lobby" | "playing");
room.watch("things", { change: (thing, key, previous) => thing.x - previous.x + key });
// @ts-expect-error -- it is no map
room.watch("log", { add: () => undefined });
// @ts-expect-error -- a page's state is read-only
room.state.ball.side = "left";
// @ts-expect-error -- what is not declared is not there
export const deck: unknown = room.state.deck;
