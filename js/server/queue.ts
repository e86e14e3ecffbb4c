/** It returns a promise while the game's code awaits. */
type Task = () => Promise<void> | undefined;

/** With fewer waiting, the sender goes on, and so do their inputs and their acknowledgements of state. */
const MAX_WAITING = 16;

/**
 * One player's events. Each starts when the one before has finished.
 * @internal
 */
export class Queue {
  readonly #setPaused: (isPaused: boolean) => void;
  #tasks: Task[] = [];
  #next = 0;
  #isBusy = false;

  /** While many tasks wait, `setPaused` holds the sender back, which bounds the queue. */
  constructor(setPaused: (isPaused: boolean) => void) {
    this.#setPaused = setPaused;
  }

  get isIdle(): boolean {
    return !this.#isBusy;
  }

  add(task: Task): void {
    if (this.#isBusy) {
      if (this.#tasks.push(task) === MAX_WAITING) this.#setPaused(true);
      return;
    }
    this.#isBusy = true;
    this.#goOnAfter(task());
  }

  #goOnAfter(running: Promise<void> | undefined): void {
    while (!running && this.#next < this.#tasks.length) running = (this.#tasks[this.#next++] as Task)();
    if (running) return void running.then(() => this.#goOnAfter(undefined));
    if (this.#tasks.length >= MAX_WAITING) this.#setPaused(false);
    [this.#tasks, this.#next, this.#isBusy] = [[], 0, false];
  }
}
