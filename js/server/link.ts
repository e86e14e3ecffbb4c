import type { Host } from "./addon.ts";
import { Commands } from "./commands.ts";
import { readEvents, type Listener } from "./events.ts";

/**
 * Crosses to the addon, once for each batch. crates/server/src/host/link.rs is the other end.
 * @internal
 */
export class Link {
  readonly commands = new Commands(() => this.#submitSoon());
  readonly #lastSteps = new Set<() => void>();
  readonly #host: Host;
  readonly #listener: Listener;
  #isReading = false;

  constructor(host: Host, listener: Listener) {
    this.#host = host;
    this.#listener = listener;
  }

  /** Handles the events that wait, and returns whether there were any. */
  drain(): boolean {
    const batch = this.#host.take();
    if (batch.length === 0) return false;
    this.#isReading = true;
    try {
      readEvents(batch, this.#listener);
    } finally {
      // Even an empty one tells the addon that the batch's senders may go on.
      this.#host.submit(this.#finishBatch());
    }
    return true;
  }

  /** Runs `step` once, when all else in the batch has been done. */
  beforeSubmit(step: () => void): void {
    if (this.#lastSteps.size === 0) this.#submitSoon();
    this.#lastSteps.add(step);
  }

  #submitSoon(): void {
    // What is asked while a batch is read goes with that batch's answer.
    if (this.#isReading) return;
    queueMicrotask(() => {
      const batch = this.#finishBatch();
      if (batch.length > 0) this.#host.submit(batch);
    });
  }

  #finishBatch(): Uint8Array {
    for (const step of this.#lastSteps) step();
    this.#lastSteps.clear();
    this.#isReading = false;
    return this.commands.take();
  }
}
