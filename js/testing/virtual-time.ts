// Taken from Node's modules, since a test may have faked the global ones.
import { setImmediate, setTimeout } from "node:timers/promises";
import type { Host } from "../server/addon.ts";
import type { Clock } from "../server/clock.ts";
import type { Link } from "../server/link.ts";

/** How long, in real time, virtual time stands still for a handler. One may be waiting for virtual time itself. */
const PATIENCE_MILLIS = 2000;

interface Alarm {
  readonly time: number;
  readonly run: () => void;
  readonly isPoll: boolean;
}

/**
 * One clock for the server, its rooms and its clients. It moves only while a test awaits something that needs it to.
 * @internal
 */
export class VirtualTime implements Clock {
  readonly #server: () => { host: Host; link: Link };
  /** The soonest is last, and of equals the oldest. */
  readonly #alarms: Alarm[] = [];
  /** Each sets the alarm of a poll. Without them, an idle hour would take 18,000 steps for each room. */
  readonly #polls = new Set<() => void>();
  readonly #handlers = new Set<Promise<unknown>>();
  /** Each is asked whenever nothing more can happen at the present time, and says whether it is over. */
  readonly #waits = new Set<() => boolean>();
  #now = 0;
  #isRunning = false;
  /** Ends a wait for handlers, one of which now waits for the server. */
  #interrupt: (() => void) | undefined;

  constructor(server: () => { host: Host; link: Link }) {
    this.#server = server;
  }

  now(): number {
    return this.#now;
  }

  at(time: number, run: () => void): () => void {
    return this.#setAlarm(time, run, false);
  }

  poll(time: number, run: () => void): () => void {
    const arm = (): void => void (cancel = this.#setAlarm(time, run, true));
    let cancel = (): void => void this.#polls.delete(arm);
    this.#polls.add(arm);
    return () => cancel();
  }

  #armPolls(): void {
    for (const arm of this.#polls) arm();
    this.#polls.clear();
  }

  #setAlarm(time: number, run: () => void, isPoll: boolean): () => void {
    // The server's timers count whole milliseconds.
    const alarm = { time: Math.max(Math.ceil(time), this.#now), run, isPoll };
    const alarms = this.#alarms;
    alarms.splice(alarms.findLastIndex((other) => other.time > alarm.time) + 1, 0, alarm);
    return () => {
      const index = alarms.lastIndexOf(alarm);
      if (index >= 0) alarms.splice(index, 1);
    };
  }

  watch(handler: Promise<unknown>): void {
    this.#handlers.add(handler);
    void handler.then(() => this.#handlers.delete(handler));
  }

  /** Lets time pass until `isOver` holds. It rejects with what that throws. */
  until(isOver: () => unknown): Promise<void> {
    return new Promise((resolve, reject: (error: Error) => void) => {
      this.#waits.add(() => {
        try {
          if (!isOver()) return false;
          resolve();
        } catch (error) {
          reject(error as Error);
        }
        return true;
      });
      this.#armPolls();
      this.#interrupt?.();
      if (!this.#isRunning) void this.#run();
    });
  }

  /** The same promise, but time passes for it from the moment that it is awaited. */
  whenAwaited<T>(promise: Promise<T>): Promise<T> {
    let isSettled = false;
    const settled = (): boolean => (isSettled = true);
    promise.then(settled, settled);
    const wait = (): Promise<void> => this.until(() => isSettled);
    // `await` calls `then` on anything but a plain promise.
    class Awaited extends Promise<T> {
      static override readonly [Symbol.species] = Promise;
      override then<A = T, B = never>(
        ...handlers: [((value: T) => A | PromiseLike<A>)?, ((reason: unknown) => B | PromiseLike<B>)?]
      ): Promise<A | B> {
        super.then(undefined, settled).catch(settled);
        return wait()
          .then(() => promise)
          .then(...handlers);
      }
    }
    return new Awaited((resolve, reject) => void promise.then(resolve, reject));
  }

  async #run(): Promise<void> {
    this.#isRunning = true;
    while (this.#waits.size > 0) {
      await this.#settle();
      const over = [...this.#waits].filter((isOver) => isOver());
      for (const wait of over) this.#waits.delete(wait);
      // The test has the next move, at this very time.
      if (over.length > 0) await setImmediate();
      else this.#moveOn();
    }
    this.#isRunning = false;
  }

  /** Does all that is due now. */
  async #settle(): Promise<void> {
    for (;;) {
      await setImmediate();
      const { host, link } = this.#server();
      host.run(this.#now);
      if (link.drain()) this.#armPolls();
      else if (this.#handlers.size > 0) await this.#awaitHandlers();
      else if (this.#alarms.at(-1)?.time === this.#now) this.#ring(this.#alarms.pop() as Alarm);
      else return;
    }
  }

  #ring({ run, isPoll }: Alarm): void {
    run();
    if (!isPoll) this.#armPolls();
  }

  async #awaitHandlers(): Promise<void> {
    const [handlers, patience] = [[...this.#handlers], new AbortController()];
    const givenUp = setTimeout(PATIENCE_MILLIS, true, { signal: patience.signal });
    const interrupted = new Promise<void>((resolve) => (this.#interrupt = resolve));
    if ((await Promise.race([...handlers, givenUp, interrupted])) === true)
      for (const it of handlers) this.#handlers.delete(it);
    patience.abort();
    this.#armPolls();
  }

  /** To the next alarm, unless the server has news before that. */
  #moveOn(): void {
    const { host } = this.#server();
    host.run(this.#alarms.at(-1)?.time ?? this.#now + 1000);
    this.#now = host.now();
  }
}
