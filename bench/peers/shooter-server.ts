// The room of examples/shooter, with its ticks timed. `GET /ticks` gives the times since the last call.
import type { Protocol } from "tickwire/protocol";
import { defineRoom, Server, type RoomOptions } from "tickwire/server";
import { shooter } from "../../examples/shooter/src/room.ts";
import { announcePort } from "./announce.ts";
import { temporaryStore } from "./store.ts";

const TICK_MILLIS = 50;
const times: number[] = [];
const { setup, ...options } = (shooter as unknown as { options: RoomOptions }).options;

const timed = defineRoom<Protocol, unknown>(shooter.protocol, {
  ...options,
  setup(room) {
    setup(room);
    let due = room.now();
    // From when the tick was due, until its state has gone to the addon in the microtask that follows it.
    room.tick({ hz: 1000 / TICK_MILLIS }, (millis) => {
      const first = due + TICK_MILLIS;
      due += millis;
      setImmediate(() => times.push(room.now() - first));
    });
  },
});

const fetch = (): Response => Response.json(times.splice(0));
const server = new Server({ rooms: [timed], fetch, limits: { maxPerAddress: Infinity }, store: temporaryStore() });
announcePort((await server.listen(0, "127.0.0.1")).port);
