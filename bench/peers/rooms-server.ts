// The relay as a room in TypeScript, whose handler decodes and broadcasts each update.
import { defineRoom, Server } from "tickwire/server";
import { announcePort } from "./announce.ts";
import { temporaryStore } from "./store.ts";
import { Relay } from "./relay-protocol.ts";

const relay = defineRoom(Relay, {
  createOnJoin: true,
  setup(room) {
    room.handle("update", (player, update) => room.broadcast("update", update, { except: player }));
    room.handle("add", (_, { a, b }) => ({ sum: a + b }));
  },
});

// Every player of the lab has the same address.
const server = new Server({ rooms: [relay], limits: { maxPerAddress: Infinity }, store: temporaryStore() });
announcePort((await server.listen(0, "127.0.0.1")).port);
