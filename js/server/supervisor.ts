import { isPromise } from "../client/events.ts";
import { describe, TickwireError, type ErrorCode } from "../codec/error.ts";
import type { Clock } from "./clock.ts";
import { refused } from "./refusal.ts";

const TIMEOUT_PARTS = 10;

/** @internal */
export interface Outcome {
  /** What the log calls the code. */
  what(): string;
  done?(value: unknown): void;
  failed(thrown: unknown): void;
}

/**
 * Runs the game's code, so that it neither throws into the server nor holds anything up for good.
 * @internal
 */
export class Supervisor {
  readonly #clock: Clock;
  readonly #timeout: number;
  readonly #onError: (error: TickwireError) => unknown;

  constructor(clock: Clock, timeout: number, onError: (error: TickwireError) => unknown) {
    this.#clock = clock;
    this.#timeout = timeout;
    this.#onError = onError;
  }

  /**
   * Calls `done` with what `work` gives, or `failed` with what either throws. If `work` awaits, this returns a promise
   * of that moment, which never rejects.
   */
  run(work: () => unknown, outcome: Outcome): Promise<void> | undefined {
    try {
      const result = work();
      if (isPromise(result)) return this.#await(result, outcome);
      outcome.done?.(result);
    } catch (thrown) {
      outcome.failed(thrown);
    }
    return undefined;
  }

  /** Runs code whose failure concerns the log alone. */
  notify(what: () => string, work: () => unknown): Promise<void> | undefined {
    return this.run(work, { what, failed: (thrown) => this.report(what(), thrown) });
  }

  /** What a player is told of a throw: a refusal as it is, and of anything else, which is logged, no detail. */
  explain(what: string, thrown: unknown, refusedAs: ErrorCode, failedAs: ErrorCode = refusedAs): TickwireError {
    const refusal = refused(thrown, refusedAs);
    if (!refusal) this.report(what, thrown);
    return refusal ?? new TickwireError(failedAs, "the server's code failed; its log says why");
  }

  report(what: string, cause: unknown): void {
    const error = new TickwireError("HANDLER_FAILED", `${what} failed: ${describe(cause)}`, { cause });
    // Node would end the process on a rejection.
    new Promise((resolve) => resolve(this.#onError(error))).catch((thrown: unknown) => console.error(error, thrown));
  }

  /** In parts, so that a blocked event loop or a breakpoint uses up only one. Returns a function that cancels it. */
  #countDown(expire: () => void): () => void {
    let cancel: () => void;
    const wait = (left: number): void => {
      const part = Math.min(left, Math.ceil(this.#timeout / TIMEOUT_PARTS));
      cancel = this.#clock.at(this.#clock.now() + part, () => (part < left ? wait(left - part) : expire()));
    };
    wait(this.#timeout);
    return () => cancel();
  }

  #await(result: PromiseLike<unknown>, outcome: Outcome): Promise<void> {
    const settled = new Promise((resolve, reject) => {
      let isOverdue = false;
      const cancel = this.#countDown(() => {
        isOverdue = true;
        reject(new Error(`it has not settled within the handlerTimeout of ${this.#timeout} ms`));
      });
      const failed = (thrown: Error): void => (isOverdue ? this.report(outcome.what(), thrown) : reject(thrown));
      void Promise.resolve(result).then(resolve, failed).finally(cancel);
    });
    const finished = settled.then((value) => outcome.done?.(value)).catch((thrown: unknown) => outcome.failed(thrown));
    this.#clock.watch?.(finished);
    return finished;
  }
}
