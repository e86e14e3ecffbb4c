// Prediction: the player's own ball moves at once, a round trip before the server agrees.
import type { Client } from "tickwire";
import { Predictor } from "tickwire/netcode";
import { type Motion, type Point, step, STEP } from "./movement.ts";
import { Input } from "./protocol.ts";

/** The time lost in a longer frame is not made up, since the server would skip such a burst of inputs. */
const LONGEST_FRAME = 250;
/** With no word from the server for four seconds' worth, the ball stops. */
const MAX_PENDING = 240;

/** Turns steering into numbered inputs, one for each fixed step, whatever the screen's frame rate. */
export class Pilot {
  readonly #predictor: Predictor<keyof Motion, Point>;
  /** Milliseconds that are not yet a whole step. */
  #spare = 0;

  constructor({ x, y }: Point) {
    this.#predictor = new Predictor({
      fields: { x: "linear", y: "linear", vx: "discrete", vy: "discrete" },
      state: { x, y, vx: 0, vy: 0 },
      step,
      maxPending: MAX_PENDING,
    });
  }

  /** Where the ball will be once the server has run every input. */
  get destination(): Point {
    return this.#predictor.state;
  }

  /** Runs and sends the inputs of a frame that took `elapsed` milliseconds. */
  steer(client: Client, steering: Point, elapsed: number, now: number): void {
    for (this.#spare += Math.min(elapsed, LONGEST_FRAME); this.#spare >= STEP; this.#spare -= STEP) {
      const { vx, vy } = this.#predictor.state;
      if (!(steering.x || steering.y || vx || vy)) continue;
      const number = this.#predictor.input(steering, now - this.#spare + STEP);
      if (number !== undefined) client.send(Input, { number, ...steering });
    }
  }

  /** Takes the server's word on where input `number` left the ball. */
  confirm(number: number, motion: Motion): void {
    this.#predictor.reconcile(number, motion);
  }

  /** Where to draw the ball. */
  sample(now: number): Point {
    return this.#predictor.sample(now);
  }
}
