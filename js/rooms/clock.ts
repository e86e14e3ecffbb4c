import type { Client } from "../client/client.ts";
import { log } from "../client/events.ts";
import type { Clock } from "../netcode/clock.ts";
import type { Joined } from "../protocol/wire.ts";
import type { Environment } from "./environment.ts";

/**
 * The room's time, on the page. It starts from the time in the join's answer, and pings from its first use on.
 * @internal
 */
export class RoomClock {
  readonly #client: Client<"codec">;
  readonly #environment: Environment;
  readonly #origin: number;
  /** Too small by the time that the answer took to arrive. */
  readonly #roughOffset: number;
  #clock: Clock | undefined;
  #isStarted = false;
  #isStopped = false;
  #last = 0;

  constructor(client: Client<"codec">, { origin, time }: Joined, environment: Environment) {
    this.#client = client;
    this.#environment = environment;
    this.#origin = origin;
    this.#roughOffset = time - environment.timing.now();
  }

  now(): number {
    if (!this.#isStarted) this.#start().catch((error: unknown) => log("error", error));
    const serverTime = this.#clock?.now();
    const time =
      serverTime === undefined ? this.#environment.timing.now() + this.#roughOffset : serverTime - this.#origin;
    return (this.#last = Math.max(this.#last, time));
  }

  stop(): void {
    this.#isStopped = true;
    this.#clock?.stop();
  }

  async #start(): Promise<void> {
    this.#isStarted = true;
    const { Clock } = await this.#environment.netcode();
    if (this.#client.state !== "closed" && !this.#isStopped)
      this.#clock = new Clock(this.#client, this.#environment.timing);
  }
}
