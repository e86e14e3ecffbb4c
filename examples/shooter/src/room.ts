import { defineRoom, near, Refusal } from "tickwire/server";
import { Bots } from "./bots.ts";
import { Galaxy, type ShooterRoom } from "./galaxy.ts";
import { INPUT_HZ, Shooter, SIGHT, step } from "./shared.ts";

const inSight = near<typeof Shooter, { ships: Galaxy["ships"] }>({
  radius: SIGHT,
  from: ({ id }, { ships }) => ships.get(id),
});

export const shooter = defineRoom(Shooter, {
  seats: 500,
  keepSeat: 60_000,
  create: (): ShooterRoom["state"] => ({
    ships: new Map(),
    sparks: new Map(),
    beams: new Map(),
    leaders: [],
    nextId: 0,
    loadedAt: new Map(),
    beamEnds: new Map(),
    courses: new Map(),
  }),
  visible: { ships: inSight, sparks: inSight, beams: inSight },
  setup(room) {
    const { ships } = room.state;
    const galaxy = new Galaxy(room);
    const bots = new Bots(galaxy, room);

    room.on("join", ({ id }, { name }) => galaxy.spawn(id, name.trim() || `Pilot ${id}`));
    room.on("leave", ({ id }) => galaxy.remove(id));
    room.inputs({ hz: INPUT_HZ }, ({ id }, input) => {
      const ship = ships.get(id);
      if (ship) ships.set(id, step(ship, input));
    });
    room.handle("shoot", (player, { aim, rewind }) => {
      if (!galaxy.reload(player.id)) throw new Refusal("RELOADING");
      return { hit: galaxy.shoot(player.id, aim, rewind ? room.seenBy(player, "ships") : ships) };
    });
    room.tick({ hz: 20 }, (millis) => {
      bots.advance(millis);
      galaxy.advance();
    });
  },
});
