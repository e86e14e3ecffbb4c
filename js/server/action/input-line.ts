import type { RawInputQueue } from "../../generated/tickwire_netcode.js";
import { wasm } from "./netcode.ts";

/** With so many tasks waiting, their sender is slowed down. */
const MAX_TASKS = 16;

/** @internal */
export interface Input {
  readonly value: unknown;
  /** The time that its player had last drawn. */
  readonly claim: number | undefined;
  /** What they sent after it, and before the next. */
  readonly tasks: (() => void)[];
}

/**
 * One player's inputs, which wait for their steps, and the messages that wait behind those.
 * @internal
 */
export class InputLine {
  /** How many inputs have been run or dropped. */
  done = 0;
  readonly #queue: RawInputQueue;
  readonly #inputs: Input[] = [];
  readonly #setPaused: (isPaused: boolean) => void;
  #tasks = 0;
  #isClosed = false;

  constructor(hz: number, setPaused: (isPaused: boolean) => void) {
    this.#queue = new (wasm().RawInputQueue)(1000 / hz);
    this.#setPaused = setPaused;
  }

  add(value: unknown, claim: number | undefined): void {
    if (this.#isClosed) return;
    this.#inputs.push({ value, claim, tasks: [] });
    if (this.#queue.push()) this.#take();
  }

  /** Runs `task` after the inputs that are here now. */
  after(task: () => void): void {
    const last = this.#inputs.at(-1);
    if (!last) return task();
    last.tasks.push(task);
    if (++this.#tasks === MAX_TASKS) this.#setPaused(true);
  }

  step(following: number, run: (input: Input) => void): void {
    if (this.#isClosed) return;
    const [count, dropped] = [this.#queue.step(following), this.#queue.dropped()];
    for (let i = 0; i < dropped + count; i++) this.#take(i < dropped ? undefined : run);
  }

  /** Drops the inputs, and lets the tasks go. */
  close(): void {
    if (this.#isClosed) return;
    this.#isClosed = true;
    this.#queue.free();
    while (this.#inputs.length > 0) this.#take();
  }

  #take(run?: (input: Input) => void): void {
    const input = this.#inputs.shift();
    if (!input) return;
    this.done++;
    run?.(input);
    for (const task of input.tasks) {
      if (this.#tasks-- === MAX_TASKS) this.#setPaused(false);
      task();
    }
  }
}
