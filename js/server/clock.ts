import type { Timing } from "../codec/timing.ts";

/**
 * The server's time, which clients' pings read. No timer of it is early.
 * @internal
 */
export interface Clock extends Timing {
  /** Like `at`, for work that has nothing to do unless other code has run. Virtual time puts it off until some has. */
  poll(time: number, run: () => void): () => void;
  /** Is told of the game's code while that awaits something, so that virtual time can wait for it. */
  watch?(work: Promise<unknown>): void;
  /** Is told when the game waits for the addon, which in virtual time must then be run. */
  expect?(answer: Promise<unknown>): void;
}

/** `setTimeout` takes a longer delay for none. */
const MAX_DELAY = 2 ** 31 - 1;

/**
 * `drain` runs before each timer, so that after a stall a move that came in time beats the timer that it would stop.
 * @internal
 */
export function realClock(hostNow: number, drain: () => void): Clock {
  const offset = hostNow - performance.now();
  const now = (): number => performance.now() + offset;
  const clock: Clock = {
    now,
    poll: (time, run) => clock.at(time, run),
    at(time, run) {
      let timer: NodeJS.Timeout | undefined;
      const arm = (): void => {
        timer = setTimeout(fire, Math.min(Math.max(Math.ceil(time - now()), 0), MAX_DELAY));
      };
      const fire = (): void => {
        // Node counts from the start of the loop's turn, and so may be early.
        if (now() < time) return arm();
        drain();
        if (timer) run();
      };
      arm();
      return () => {
        clearTimeout(timer);
        timer = undefined;
      };
    },
  };
  return clock;
}
