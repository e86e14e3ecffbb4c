// Both ends import this file.
import { fixed, int, map, protocol } from "tickwire/protocol";

export const [WIDTH, HEIGHT, RADIUS] = [640, 400, 16];
const SPEED = 4;

const place = { x: fixed(1 / 4), y: fixed(1 / 4) };

export const Game = protocol("coins", {
  input: { dx: int(-1, 1), dy: int(-1, 1) },
  state: { coin: place, players: map("u32", { ...place, score: "u32", away: "bool" }) },
});

/** The room moves every player by it, and each page its own, ahead of the room's answer. */
export function step<Player extends { x: number; y: number }>(
  player: Player,
  input: { dx: number; dy: number },
): Player {
  const within = (value: number, size: number): number => Math.min(Math.max(value, RADIUS), size - RADIUS);
  return { ...player, x: within(player.x + input.dx * SPEED, WIDTH), y: within(player.y + input.dy * SPEED, HEIGHT) };
}
