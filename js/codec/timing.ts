/**
 * Time in milliseconds, which is virtual under `tickwire/testing`.
 * @internal
 */
export interface Timing {
  now(): number;
  /** Calls `run` at `time`. Returns a function that cancels it. */
  at(time: number, run: () => void): () => void;
}

/**
 * For waits of seconds.
 * @internal
 */
export const PAGE_TIMING: Timing = {
  now: () => performance.now(),
  at(time, run) {
    const timer = setTimeout(run, time - performance.now());
    return () => clearTimeout(timer);
  },
};
