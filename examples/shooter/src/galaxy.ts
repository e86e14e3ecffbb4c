// The rules: spawning, shooting, gathering and the score.
import type { StateOf } from "tickwire/protocol";
import type { Room } from "tickwire/server";
import { FULL_HP, hitscan, RELOAD_MILLIS, SHIP_RADIUS, WORLD, type Point, type Ship, type Shooter } from "./shared.ts";

const SPARKS = 2000;
const REACH = SHIP_RADIUS + 10;
const BEAM_MILLIS = 140;
const KNOCK_BACK = 4;
const BOUNTY = 25;
const LEADERS = 6;
const CELL = 100;

/** What the pages do not get. It is in the room's state all the same, so that it is saved with it. */
export interface Unshared {
  nextId: number;
  loadedAt: Map<number, number>;
  beamEnds: Map<number, number>;
  /** The bots' headings. */
  courses: Map<number, number>;
}

export type ShooterRoom = Room<typeof Shooter, StateOf<typeof Shooter> & Unshared>;

const cellOf = (x: number, y: number): number => Math.floor(x / CELL) * 1000 + Math.floor(y / CELL);

export class Galaxy {
  readonly ships: Map<number, Ship>;
  readonly #room: ShooterRoom;
  /** The sparks' ids, by their cells. */
  readonly #cells = new Map<number, Set<number>>();

  constructor(room: ShooterRoom) {
    this.#room = room;
    this.ships = room.state.ships;
    for (const [id, spark] of room.state.sparks) this.#index(id, spark);
    while (room.state.sparks.size < SPARKS) this.#addSpark();
  }

  spawn(id: number, name: string, score = 0): void {
    this.ships.set(id, { ...this.#anywhere(), vx: 0, vy: 0, aim: 0, hp: FULL_HP, score, name });
    this.#room.teleport("ships", id);
  }

  remove(id: number): void {
    this.ships.delete(id);
    this.#room.state.loadedAt.delete(id);
  }

  /** Whether the ship may fire. One shot may come early, since the network bunches them. */
  reload(id: number): boolean {
    const [now, loadedAt] = [this.#room.now(), this.#room.state.loadedAt.get(id) ?? 0];
    if (now < loadedAt - RELOAD_MILLIS) return false;
    this.#room.state.loadedAt.set(id, Math.max(now, loadedAt) + RELOAD_MILLIS);
    return true;
  }

  /** Judges a shot by where the ships are in `seen`, and returns whether it hits. */
  shoot(owner: number, aim: number, seen: ReadonlyMap<number, Point>): boolean {
    const ship = this.ships.get(owner) as Ship;
    const { target = -1, length } = hitscan(seen, owner, ship, aim);
    const victim = this.ships.get(target);
    const { state } = this.#room;
    state.beams.set(++state.nextId, { x: ship.x, y: ship.y, aim, length, owner, hit: !!victim });
    state.beamEnds.set(state.nextId, this.#room.now() + BEAM_MILLIS);
    if (!victim) return false;
    victim.vx += Math.cos(aim) * KNOCK_BACK;
    victim.vy += Math.sin(aim) * KNOCK_BACK;
    if (--victim.hp === 0) {
      ship.score += BOUNTY;
      this.spawn(target, victim.name, Math.floor(victim.score / 2));
    }
    return true;
  }

  advance(): void {
    const { state } = this.#room;
    for (const ship of this.ships.values()) this.#gather(ship);
    for (const [id, end] of state.beamEnds)
      if (end <= this.#room.now() && state.beamEnds.delete(id)) state.beams.delete(id);
    const ranked = [...this.ships].map(([id, { name, score }]) => ({ id, name, score }));
    state.leaders = ranked.sort((a, b) => b.score - a.score).slice(0, LEADERS);
  }

  #gather(ship: Ship): void {
    const { sparks } = this.#room.state;
    const corners = [-REACH, REACH].flatMap((x) => [-REACH, REACH].map((y) => cellOf(ship.x + x, ship.y + y)));
    for (const cell of new Set(corners)) {
      const ids = this.#cells.get(cell) ?? new Set();
      for (const id of ids) {
        const { x, y } = sparks.get(id) as Point;
        if (Math.hypot(x - ship.x, y - ship.y) > REACH) continue;
        ids.delete(id);
        sparks.delete(id);
        ship.score++;
        this.#addSpark();
      }
    }
  }

  #addSpark(): void {
    const [id, spark] = [++this.#room.state.nextId, this.#anywhere()];
    this.#room.state.sparks.set(id, spark);
    this.#index(id, spark);
  }

  #index(id: number, { x, y }: Point): void {
    const cell = cellOf(x, y);
    this.#cells.set(cell, (this.#cells.get(cell) ?? new Set<number>()).add(id));
  }

  #anywhere(): Point {
    const coordinate = (): number => SHIP_RADIUS + this.#room.random() * (WORLD - 2 * SHIP_RADIUS);
    return { x: coordinate(), y: coordinate() };
  }
}
