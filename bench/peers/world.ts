// The seeded game that both servers play, and that the lab replays to check their clients.
import { seeded } from "../../tests/support/seeded.ts";

export const MOTIONS = ["smooth", "keys", "random"] as const;
export const RADIUS = 300;
export const STEP = 1 / 16;
const TURN = 2 * Math.PI;
const SECONDS_A_TICK = 0.05;

export interface Workload {
  motion: (typeof MOTIONS)[number];
  things: number;
  /** The share that moves in a tick. */
  moving: number;
  side: number;
  /** So many things are players, who always move, and see those near them. With none, everyone sees all. */
  players: number;
}

/** What players are sent of a thing. */
export interface Thing {
  x: number;
  y: number;
  heading: number;
  hp: number;
  score: number;
  name: string;
}

/** A contender's state. */
export interface Store {
  /** Returns the object to change. */
  add(id: number, thing: Thing): Thing;
  remove(id: number): void;
}

interface Body {
  id: number;
  x: number;
  y: number;
  heading: number;
  speed: number;
  shared: Thing;
}

export class World {
  /** The players come first, and a player's id is their index. */
  readonly bodies: Body[];
  readonly #workload: Workload;
  readonly #store: Store;
  readonly #draw = seeded(1).random;
  #nextId = 0;

  constructor(workload: Workload, store: Store) {
    this.#workload = workload;
    this.#store = store;
    this.bodies = Array.from({ length: workload.things }, () => this.#spawn());
  }

  /** Some move, 1% change their hp, and 0.2% are replaced. */
  step(): void {
    const { motion, things, moving, players } = this.#workload;
    this.bodies.forEach((body, index) => {
      const moves = index < players || (motion === "random" ? this.#random() : index / things) < moving;
      if (moves) this.#move(body);
    });
    for (let i = 0; i < things / 100; i++) (this.bodies[this.#draw(things)] as Body).shared.hp = this.#draw(101);
    for (let i = Math.floor(things / 500 + this.#random()); i > 0; i--) {
      const index = players + this.#draw(things - players);
      this.#store.remove((this.bodies[index] as Body).id);
      this.bodies[index] = this.#spawn();
    }
  }

  #move(body: Body): void {
    const { motion, side } = this.#workload;
    let distance = body.speed * SECONDS_A_TICK;
    if (motion === "smooth") body.heading += (this.#random() - 0.5) * 0.2;
    if (motion === "random") body.heading = this.#random() * TURN;
    if (motion === "keys") {
      // Every 300 ms on average, one of eight directions or a stop.
      if (this.#draw(6) === 0) {
        const key = this.#draw(10);
        [body.heading, body.speed] = key < 8 ? [(key * TURN) / 8, 120] : [body.heading, 0];
      }
      distance = ((2 + this.#draw(3)) * body.speed) / 60;
    }
    const [x, y] = [body.x + Math.cos(body.heading) * distance, body.y + Math.sin(body.heading) * distance];
    if (Math.min(x, y) < 0 || Math.max(x, y) > side) body.heading += Math.PI;
    else [body.x, body.y] = [x, y];
    body.shared.x = body.x;
    body.shared.y = body.y;
    body.shared.heading = body.heading;
  }

  #spawn(): Body {
    const { motion, side } = this.#workload;
    const [id, x, y] = [this.#nextId++, this.#random() * side, this.#random() * side];
    const [heading, speed] =
      motion === "keys" ? [(this.#draw(8) * TURN) / 8, 120] : [this.#random() * TURN, 20 + this.#random() * 180];
    const shared = this.#store.add(id, { x, y, heading, hp: 100, score: this.#draw(1000), name: `bot ${id}` });
    return { id, x, y, heading, speed, shared };
  }

  #random(): number {
    return this.#draw(2 ** 32) / 2 ** 32;
  }
}

/** Keeps things in a plain map. */
export function storeIn(things: Map<number, Thing>): Store {
  return { add: (id, thing) => (things.set(id, thing), thing), remove: (id) => things.delete(id) };
}
