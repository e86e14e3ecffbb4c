import { DatabaseSync } from "node:sqlite";
import { defineRoom, Refusal, Server } from "tickwire/server";
import { Cards } from "./shared.ts";

const database = new DatabaseSync(new URL("turns.db", import.meta.url));
database.exec("create table turns (room text, name text, card integer)");

const cards = defineRoom(Cards, {
  seats: 2,
  create: () => ({ names: new Map<number, string>(), turn: 0 }),
  setup(room) {
    const { names } = room.state;
    room.on("join", (player, { name }) => names.set(player.id, name));
    room.handle("play", (player, { card }) => {
      if (player.id !== [...names.keys()][room.state.turn % 2]) throw new Refusal("NOT_YOUR_TURN");
      const name = names.get(player.id) ?? "";
      database.prepare("insert into turns values (?, ?, ?)").run(room.code, name, card);
      room.broadcast("played", { name, card });
      return { turn: ++room.state.turn };
    });
  },
});

const server = new Server({ rooms: [cards], www: new URL("dist", import.meta.url), fallback: "index.html" });
console.log(`listening on http://127.0.0.1:${(await server.listen(0, "127.0.0.1")).port}`);
