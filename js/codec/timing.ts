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
 * The page's own, which may be a little early or late.
 * @internal
 */
export const PAGE_TIMING: Timing = {
  now: () => performance.now(),
  at(time, run) {
    const timer = setTimeout(run, Math.max(Math.ceil(time - performance.now()), 0));
    return () => clearTimeout(timer);
  },
};
