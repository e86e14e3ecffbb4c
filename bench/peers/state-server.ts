// A world as tickwire's shared state. Its argument is the workload, as JSON.
import { defineRoom, near, Server } from "tickwire/server";
import { announcePort } from "./announce.ts";
import { Things } from "./state-protocol.ts";
import { RADIUS, storeIn, World, type Thing, type Workload } from "./world.ts";

const workload = JSON.parse(process.argv[2] ?? "") as Workload;
const things = new Map<number, Thing>();
const world = new World(workload, storeIn(things));
const avatars = new Map<number, Thing | undefined>();

const room = defineRoom(Things, {
  seats: 10_000,
  createOnJoin: true,
  create: () => ({ tick: 0, things }),
  visible: workload.players ? { things: near({ radius: RADIUS, from: (player) => avatars.get(player.id) }) } : {},
  setup(room) {
    room.on("join", (player, { index }) => avatars.set(player.id, things.get(index)));
    room.handle("step", () => {
      world.step();
      room.state.tick++;
    });
  },
});

const server = new Server({ rooms: [room], limits: { maxPerAddress: Infinity }, store: false });
announcePort((await server.listen(0, "127.0.0.1")).port);
