// Rooms whose worlds move 20 times a second. Its arguments are the count of things in each, and a store if it has one.
import { defineRoom, Server } from "tickwire/server";
import { announcePort } from "./announce.ts";
import { Things } from "./state-protocol.ts";
import { storeIn, World, type Thing } from "./world.ts";

const [things, store = false] = [Number(process.argv[2]), process.argv[3]];

const room = defineRoom(Things, {
  create: () => ({ tick: 0, things: new Map<number, Thing>() }),
  setup(room) {
    const workload = { motion: "smooth", things, moving: things > 100 ? 0.1 : 1, side: 4096, players: 0 } as const;
    const world = new World(workload, storeIn(room.state.things));
    room.tick({ hz: 20 }, () => world.step());
  },
});

const server = new Server({ rooms: [room], store, admin: { port: 0 } });
const { port, adminPort } = await server.listen(0, "127.0.0.1");
console.log(`admin on http://127.0.0.1:${String(adminPort)}`);
announcePort(port);
