const KEPT = 100;

/**
 * How long a room's latest ticks took, in real milliseconds.
 * @internal
 */
export class TickTimes {
  readonly times: number[] = [];
  #count = 0;

  /** A tick has run since `start`. */
  add(start: number): void {
    this.times[this.#count++ % KEPT] = performance.now() - start;
  }

  /** The latest tick's state has been compared since `start`. */
  extend(start: number): void {
    const index = (this.#count - 1) % KEPT;
    if (index >= 0) this.times[index] = (this.times[index] ?? 0) + performance.now() - start;
  }
}
