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

/**
 * For each timer's name, when it fires for each key, on the room's clock.
 * @internal
 */
export type SavedTimers = Map<string, Map<unknown, number>>;

/** Runs the game's code, and fails the room if that throws. */
type Run = (what: string, work: () => unknown) => void;

/**
 * A room's timers and ticks.
 * @internal
 */
export class Timers {
  readonly #clock: Clock;
  readonly #run: Run;
  readonly #named = new Map<string, { alarms: Map<unknown, Alarm>; start: (key: unknown, time: number) => void }>();
  /** The server's own. */
  readonly #unnamed = new Map<unknown, Alarm>();
  readonly #ticks = new Map<{ rank: number }, Alarm>();
  #gridStart: number | undefined;
  #isStopped = false;
  #pausedAt: number | undefined;

  constructor(clock: Clock, run: Run) {
    this.#clock = clock;
    this.#run = run;
  }

  get isTicking(): boolean {
    return this.#ticks.size > 0;
  }

  /** Whether anything goes by the room's clock. */
  get isCounting(): boolean {
    return this.#all().some((alarms) => alarms.size > 0);
  }

  /** The server's clock, which for a paused room stands still. */
  now(): number {
    return this.#pausedAt ?? this.#clock.now();
  }

  timer(name: string, fire: (key: never) => unknown): Timer {
    if (typeof name !== "string") fail("BAD_ARGUMENT", "a timer's name must be a string");
    if (this.#named.has(name)) fail("ALREADY_REGISTERED", `there is a timer "${name}" already: start that one again`);
    expectFunction(fire, "what a timer runs");
    const alarms = new Map<unknown, Alarm>();
    const start = (key: unknown, time: number): void =>
      this.#set(alarms, key, time, () => this.#run(`timer "${name}"`, () => fire(key as never)));
    this.#named.set(name, { alarms, start });
    return {
      start: (millis, key) => {
        if (!Number.isFinite(millis)) fail("BAD_ARGUMENT", `a timer cannot start with ${describe(millis)} ms`);
        if (key !== undefined && typeof key !== "string" && !Number.isFinite(key)) {
          fail("BAD_ARGUMENT", "a timer's key must be a string or a number, such as a player's id");
        }
        start(key, this.now() + millis);
      },
      stop: (key) => clear(alarms, key),
      remaining: (key) => {
        const alarm = alarms.get(key);
        return alarm && Math.max(alarm.time - this.now(), 0);
      },
    };
  }

  /** For the server's own work. Returns a function that cancels it. */
  after(millis: number, run: () => void): () => void {
    this.#set(this.#unnamed, run, this.now() + millis, run);
    return () => clear(this.#unnamed, run);
  }

  save(origin: number): SavedTimers {
    const timesOf = (alarms: Map<unknown, Alarm>): Map<unknown, number> =>
      new Map([...alarms].map(([key, { time }]) => [key, time - origin]));
    return new Map([...this.#named].map(([name, { alarms }]) => [name, timesOf(alarms)]));
  }

  /** Puts each timer as it was, whatever `setup` has done with it. Returns the names of those that ran and are missing. */
  restore(saved: SavedTimers, origin: number): string[] {
    for (const [name, { alarms, start }] of this.#named) {
      if (saved.has(name)) for (const key of alarms.keys()) clear(alarms, key);
      for (const [key, time] of saved.get(name) ?? []) start(key, origin + time);
    }
    return [...saved].flatMap(([name, times]) => (times.size > 0 && !this.#named.has(name) ? [name] : []));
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

  /** For good. Timers keep their time left, and can still be started and stopped, but none fires. */
  pause(): void {
    this.#pausedAt ??= this.#clock.now();
    for (const alarms of this.#all()) for (const alarm of alarms.values()) alarm.cancel();
    this.#ticks.clear();
  }

  /** For good. */
  stop(): void {
    this.#isStopped = true;
    for (const alarms of this.#all()) for (const key of alarms.keys()) clear(alarms, key);
  }

  #all(): Map<unknown, Alarm>[] {
    return [this.#ticks, this.#unnamed, ...[...this.#named.values()].map(({ alarms }) => alarms)];
  }

  #set(alarms: Map<unknown, Alarm>, key: unknown, time: number, fire: () => void): void {
    clear(alarms, key);
    if (this.#isStopped) return;
    const cancel = this.#clock.at(time, () => {
      alarms.delete(key);
      fire();
    });
    if (this.#pausedAt !== undefined) cancel();
    alarms.set(key, { time, cancel });
  }
}

function clear(alarms: Map<unknown, Alarm>, key: unknown): void {
  alarms.get(key)?.cancel();
  alarms.delete(key);
}
