// What the compiler infers from a protocol, and what it refuses.
import { array, enumOf, int, optional, protocol, string, type ToPlayer } from "tickwire/protocol";
import { Lobby, RoomReceiver } from "tickwire/rooms";
import { defineRoom, Server } from "tickwire/server";
import { testServer } from "tickwire/testing";

declare module "tickwire/server" {
  interface Register {
    identity: { name: string };
  }
}

const Party = protocol("party", {
  options: { rounds: int(1, 9) },
  meta: { mode: enumOf("casual", "ranked") },
  join: { name: string(24), team: optional("u8") },
  toRoom: { ready: {}, play: { card: "u8" } },
  replies: { play: { left: "u8" } },
  toPlayer: { emote: { from: "u32", text: "string" }, hand: { cards: array("u8", 52) }, over: {} },
});
const Bare = protocol("bare", {});

const party = defineRoom(Party, {
  create: async ({ rounds }) => ({ rounds, deck: [1, 2] }),
  setup(room) {
    room.on("join", (player, { name }) => player.send("emote", { from: player.id, text: name + player.identity.name }));
    room.on("leave", (_, error) => error?.code satisfies string | undefined);
    room.handle("play", async (_, { card }) => ({ left: room.state.deck.length - card }));
    room.handle("ready", (player) => room.players.has(player.id));
    room.broadcast("over");
    room.meta.mode = "ranked";
    room.timer("turn", () => room.close()).start(5);
    const idle = room.timer("idle", (id: number) => room.players.get(id)?.kick());
    idle.start(5, 1);
    // @ts-expect-error -- its function needs a key
    idle.start(5);
    // @ts-expect-error -- the reply is declared
    room.handle("play", () => undefined);
    // @ts-expect-error -- the wrong direction
    room.handle("emote", () => undefined);
    // @ts-expect-error -- the wrong direction
    room.broadcast("play", { card: 1 });
    // @ts-expect-error -- a field is missing
    room.broadcast("emote", { from: 1 });
    // @ts-expect-error -- no such mode
    room.meta.mode = "hard";
  },
});

const server = new Server({ rooms: [party, defineRoom(Bare, { setup() {} })], admit: async () => ({ name: "ada" }) });
await server.createRoom(Party, { rounds: 1 }, { public: true });
await server.createRoom(Bare);
// @ts-expect-error -- no identity
new Server({ rooms: [], admit: () => 7 });

const lobby = new Lobby(Party);
const room = await lobby.create({ name: "ada" }, { options: { rounds: 3 } });
await lobby.join("code", { name: "bob" });
await lobby.join("forest", { name: "bob" }, { create: true, options: { rounds: 1 } });
await lobby.match({ name: "ada" }, { where: { mode: "casual" }, options: { rounds: 1 } });
(await lobby.list())[0]?.meta.mode satisfies "casual" | "ranked" | undefined;
await new Lobby(Bare).create();
await new Lobby(Bare).match();
// @ts-expect-error -- a new room needs its options
await lobby.create({ name: "ada" });
// @ts-expect-error -- a join needs its name
await lobby.join("code");

room.send("ready");
(await room.request("play", { card: 7 })).left satisfies number;
room.handle("hand", (value) => value satisfies ToPlayer<typeof Party>["hand"] satisfies { cards: number[] });
room.addReceiver(new RoomReceiver<typeof Party>("chat").handle("emote", ({ text }) => text.length));
class Hand extends RoomReceiver<typeof Party> {
  cards: number[] = [];
  override setup() {
    this.handle("hand", ({ cards }) => (this.cards = cards));
  }
}
room.addReceiver(new Hand());
// @ts-expect-error -- the wrong direction
room.send("emote", { from: 1, text: "" });
// @ts-expect-error -- the wrong direction
room.handle("play", () => undefined);
// @ts-expect-error -- it needs its card
room.send("play");

const t = await testServer({ rooms: [party] });
t.room(party, room.code).state.deck satisfies number[];
t.cut(await t.lobby(Party).spectate("code", { name: "eve" }));

const Duel = protocol("duel", { toRoom: { fire: {} }, replies: { fire: { result: enumOf("hit", "miss") } } });
defineRoom(Duel, {
  setup(room) {
    room.handle("fire", () => ({ result: "hit" }));
    // @ts-expect-error -- no such result
    room.handle("fire", () => ({ result: "graze" }));
  },
});
// @ts-expect-error -- the settings come after the join, though that is empty
void new Lobby(Duel).create({ public: true });
