import { defineRoom } from "tickwire/server";
import { Game, HEIGHT, RADIUS, step, WIDTH } from "./shared.ts";

const POINTS = 1;

export const game = defineRoom(Game, {
  seats: 8,
  keepSeat: 30_000,
  // All of the game belongs in the state, since that is what outlives a restart.
  create: () => ({ coin: { x: WIDTH / 2, y: HEIGHT / 2 }, players: new Map() }),
  setup(room) {
    const { state } = room;
    const { players } = state;
    const within = (size: number): number => RADIUS + room.random() * (size - 2 * RADIUS);

    room.on("join", ({ id }) => players.set(id, { x: 4 * RADIUS, y: within(HEIGHT), score: 0, away: false }));
    room.on("away", ({ id }) => Object.assign(players.get(id) ?? {}, { away: true }));
    room.on("back", ({ id }) => Object.assign(players.get(id) ?? {}, { away: false }));
    room.on("leave", ({ id }) => players.delete(id));

    room.inputs({ hz: 60 }, ({ id }, input) => {
      const player = players.get(id);
      if (player) players.set(id, step(player, input));
    });
    room.tick({ hz: 20 }, () => {
      for (const player of players.values()) {
        if (Math.hypot(player.x - state.coin.x, player.y - state.coin.y) > 1.5 * RADIUS) continue;
        player.score += POINTS;
        state.coin = { x: within(WIDTH), y: within(HEIGHT) };
      }
    });
  },
});
