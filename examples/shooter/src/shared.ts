// What the room and the page agree on: the protocol, how a ship moves, and what a shot hits.
import { angle, array, fixed, int, map, protocol, string, type EntryOf, type InputOf } from "tickwire/protocol";

export const WORLD = 4000;
export const SIGHT = 800;
export const SHIP_RADIUS = 20;
export const FULL_HP = 5;
export const RANGE = 600;
export const RELOAD_MILLIS = 250;
export const INPUT_HZ = 60;

const THRUST = 0.32;
const DRAG = 0.94;
const place = { x: fixed(1 / 8), y: fixed(1 / 8) };

export const Shooter = protocol("shooter", {
  join: { name: string(16) },
  input: { dx: int(-8, 8), dy: int(-8, 8), aim: angle(10) },
  toRoom: { shoot: { aim: angle(16), rewind: "bool" } },
  replies: { shoot: { hit: "bool" } },
  state: {
    // Others need no speed, so its step is coarse. A ship's owner is told it exactly.
    ships: map("u32", {
      ...place,
      vx: fixed(100),
      vy: fixed(100),
      aim: angle(8),
      hp: "u8",
      score: "u32",
      name: "string",
    }),
    sparks: map("u32", { x: fixed(1), y: fixed(1) }),
    beams: map("u32", { x: fixed(1), y: fixed(1), aim: angle(12), length: fixed(1), owner: "u32", hit: "bool" }),
    leaders: array({ id: "u32", name: "string", score: "u32" }),
  },
});

export type Ship = EntryOf<typeof Shooter, "ships">;
export type Beam = EntryOf<typeof Shooter, "beams">;
export type Input = InputOf<typeof Shooter>;
export type Point = Readonly<Pick<Ship, "x" | "y">>;

/** It uses nothing but arithmetic and `sqrt`, which every engine computes alike. */
export function step(ship: Ship, { dx, dy, aim }: Input): Ship {
  const push = THRUST / Math.max(Math.sqrt(dx * dx + dy * dy), 8);
  const [vx, vy] = [ship.vx * DRAG + dx * push, ship.vy * DRAG + dy * push];
  const within = (position: number): number => Math.min(Math.max(position, SHIP_RADIUS), WORLD - SHIP_RADIUS);
  return { ...ship, x: within(ship.x + vx), y: within(ship.y + vy), vx, vy, aim };
}

/** The first ship that a shot meets, and how far it flies. */
export function hitscan(
  ships: ReadonlyMap<number, Point>,
  owner: number,
  from: Point,
  aim: number,
): { target?: number; length: number } {
  let result: ReturnType<typeof hitscan> = { length: RANGE };
  const [cos, sin] = [Math.cos(aim), Math.sin(aim)];
  for (const [id, ship] of ships) {
    const [x, y] = [ship.x - from.x, ship.y - from.y];
    const [along, across] = [x * cos + y * sin, y * cos - x * sin];
    if (id !== owner && along > 0 && along < result.length && Math.abs(across) <= SHIP_RADIUS)
      result = { target: id, length: along };
  }
  return result;
}
