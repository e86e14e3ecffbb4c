import { describe, expectFunction, fail } from "../codec/error.ts";
import type { Clock } from "./clock.ts";

/** What tells one timer of a name from the others, such as a player's id. */
export type TimerKey = string | number;

/** A named timer of a room. Given keys, it is one timer for each. */
export interface Timer<Key extends TimerKey | undefined = TimerKey | undefined> {
  /** Fires once, after this long. If it is running, it starts again. */
  start(millis: number, ...key: KeyArgument<Key>): void;
  /** Keeps it from firing. */
  stop(...key: KeyArgument<Key>): void;
  /** The milliseconds until it fires, or `undefined` if it is not running. */
  remaining(...key: KeyArgument<Key>): number | undefined;
}

/** A key, which may be left out if the timer's function does without. */
type KeyArgument<Key> = undefined extends Key ? [key?: Key] : [key: Key];

interface Alarm {
  readonly time: number;
  readonly cancel: () => void;
}

/** Runs the game's code, and fails the room if that throws. */
type Run = (what: string, work: () => unknown) => void;

/**
 * A room's timers and ticks.
 * @internal
 */
export class Timers {
  readonly #clock: Clock;
  readonly #run: Run;
  readonly #named = new Map<string, Map<unknown, Alarm>>();
  readonly #ticks = new Map<{ rank: number }, Alarm>();
  #gridStart: number | undefined;
  #isStopped = false;

  constructor(clock: Clock, run: Run) {
    this.#clock = clock;
    this.#run = run;
  }

  get isTicking(): boolean {
    return this.#ticks.size > 0;
  }

  timer(name: string, fire: (key: never) => unknown): Timer {
    if (typeof name !== "string") fail("BAD_ARGUMENT", "a timer's name must be a string");
    if (this.#named.has(name)) fail("ALREADY_REGISTERED", `there is a timer "${name}" already: start that one again`);
    expectFunction(fire, "what a timer runs");
    const alarms = new Map<unknown, Alarm>();
    this.#named.set(name, alarms);
    return {
      start: (millis, key) => {
        if (!Number.isFinite(millis)) fail("BAD_ARGUMENT", `a timer cannot start with ${describe(millis)} ms`);
        if (key !== undefined && typeof key !== "string" && !Number.isFinite(key)) {
          fail("BAD_ARGUMENT", "a timer's key must be a string or a number, such as a player's id");
        }
        this.#set(alarms, key, this.#clock.now() + millis, () =>
          this.#run(`timer "${name}"`, () => fire(key as never)),
        );
      },
      stop: (key) => clear(alarms, key),
      remaining: (key) => {
        const alarm = alarms.get(key);
        return alarm && Math.max(alarm.time - this.#clock.now(), 0);
      },
    };
  }

  /** Grids that are made together start together, so that their steps fall in the same order every time. */
  gridStart(): number {
    if (this.#gridStart === undefined) queueMicrotask(() => (this.#gridStart = undefined));
    return (this.#gridStart ??= this.#clock.now());
  }

  /**
   * Calls `step` on a grid, and leaves out the steps that a busy server missed. It is told whether it sets the room's
   * pace, which the one of the highest `rank` does.
   */
  repeat(hz: number, rank: number, step: (time: number, millis: number, setsPace: boolean) => void): () => void {
    const [key, start] = [{ rank }, this.gridStart()];
    const awaitStep = (last: number): void => {
      this.#set(this.#ticks, key, start + ((last + 1) * 1000) / hz, () => {
        const count = Math.max(Math.floor(((this.#clock.now() - start) * hz) / 1000), last + 1);
        awaitStep(count);
        const setsPace = [...this.#ticks.keys()].every((other) => other.rank <= rank);
        step(start + (count * 1000) / hz, ((count - last) * 1000) / hz, setsPace);
      });
    };
    awaitStep(0);
    return () => clear(this.#ticks, key);
  }

  /** For good. */
  stop(): void {
    this.#isStopped = true;
    for (const alarms of [this.#ticks, ...this.#named.values()]) for (const key of alarms.keys()) clear(alarms, key);
  }

  #set(alarms: Map<unknown, Alarm>, key: unknown, time: number, fire: () => void): void {
    clear(alarms, key);
    if (this.#isStopped) return;
    const cancel = this.#clock.at(time, () => {
      alarms.delete(key);
      fire();
    });
    alarms.set(key, { time, cancel });
  }
}

function clear(alarms: Map<unknown, Alarm>, key: unknown): void {
  alarms.get(key)?.cancel();
  alarms.delete(key);
}
