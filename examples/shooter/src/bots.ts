import type { Galaxy, ShooterRoom } from "./galaxy.ts";
import { INPUT_HZ, RANGE, step, WORLD, type Ship } from "./shared.ts";

const NAMES = ["Vega", "Rigel", "Mira", "Altair", "Deneb", "Spica", "Sirius", "Castor", "Electra", "Antares"];
const COUNT = 60;
/** Far above any player's. */
const FIRST_ID = 1_000_000;
/** The chance of a shot in a tick, with a target in range. */
const TRIGGER = 0.025;

/** Ships that wander, and take a poor shot now and then. They move by the players' own `step`. */
export class Bots {
  readonly #galaxy: Galaxy;
  readonly #random: () => number;
  readonly #courses: Map<number, number>;

  constructor(galaxy: Galaxy, { random, state }: ShooterRoom) {
    this.#galaxy = galaxy;
    this.#random = random;
    this.#courses = state.courses;
    for (let i = state.courses.size; i < COUNT; i++) {
      galaxy.spawn(FIRST_ID + i, `${NAMES[i % NAMES.length] ?? ""} bot ${1 + Math.floor(i / NAMES.length)}`);
      this.#courses.set(FIRST_ID + i, random() * 2 * Math.PI);
    }
  }

  advance(millis: number): void {
    const { ships } = this.#galaxy;
    for (const [id, last] of this.#courses) {
      let ship = ships.get(id) as Ship;
      const isAtEdge = Math.min(ship.x, ship.y, WORLD - ship.x, WORLD - ship.y) < 100;
      const course = isAtEdge
        ? Math.atan2(WORLD / 2 - ship.y, WORLD / 2 - ship.x)
        : last + (this.#random() - 0.5) * 0.4;
      this.#courses.set(id, course);
      const input = { dx: 6 * Math.cos(course), dy: 6 * Math.sin(course), aim: Math.atan2(ship.vy, ship.vx) };
      for (let i = Math.round((millis * INPUT_HZ) / 1000); i > 0; i--) ship = step(ship, input);
      ships.set(id, ship);
      if (this.#random() < TRIGGER) this.#fire(id, ship);
    }
  }

  #fire(id: number, ship: Ship): void {
    const { ships } = this.#galaxy;
    const target = [...ships.values()].find(
      (it) => it !== ship && Math.hypot(it.x - ship.x, it.y - ship.y) < RANGE * 0.7,
    );
    if (target)
      this.#galaxy.shoot(id, Math.atan2(target.y - ship.y, target.x - ship.x) + (this.#random() - 0.5) * 0.4, ships);
  }
}
