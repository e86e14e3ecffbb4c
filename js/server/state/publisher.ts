import { describe, TickwireError } from "../../codec/error.ts";
import { Fault } from "../../codec/fault.ts";
import { History } from "../action/history.ts";
import type { HostedRoom, Services } from "../hosted-room.ts";
import { expected, Tape } from "./tape.ts";
import { Tracker } from "./tracker.ts";
import { viewOf, writeView, type Member, type View } from "./view.ts";
import type { Rule } from "./visibility.ts";

/** How long a message waits for the next tick's state. */
const MESSAGE_MILLIS = 50;
/** How often the state is looked at, for changes made by code that the room does not run. */
const POLL_MILLIS = 200;
/** How long a change is drawn to take, in a room with no tick. */
const UNTICKED_SPAN = 50;

/**
 * Decides when a room's state goes to the addon, which keeps the room's messages back until it has.
 * @internal
 */
export class Publisher {
  readonly members: readonly Member[];
  readonly #room: HostedRoom;
  readonly #services: Services;
  readonly #rewind: number;
  #history: History | undefined;
  /** What each session saw at the last time, and that as the addon was told it. */
  #views = new Map<number, View[]>();
  #told: number[] = [];
  /** The state's time in whole milliseconds, and how long its changes took. Between two ticks it is the earlier one's. */
  #moment = { time: 0, span: 0 };
  #sentTime = 0;
  #hasMessages = false;
  #isRunning = false;
  #cancelAlarm: (() => void) | undefined;

  constructor(room: HostedRoom, rules: readonly Rule[], rewind: number, services: Services) {
    this.#rewind = rewind;
    this.#room = room;
    this.#services = services;
    this.members = room.wire.state.map((table, index) => {
      const rule = rules[index];
      // Once, since it would come for every player and update.
      const report = (thrown: unknown): void => room.reportOnce(`visible.${table.name}`, thrown);
      return { table, rule, report, tracker: new Tracker(table, rule?.near !== undefined) };
    });
  }

  /** The room has a state from now on. */
  start(): void {
    [this.#isRunning, this.#hasMessages] = [true, false];
    this.soon();
  }

  /** The game's code has run. */
  touch(): void {
    if (!this.#room.timers.isTicking) this.soon();
  }

  /** The room's fastest tick has run, for the `millis` up to `time`. */
  beat(time: number, millis: number): void {
    this.#moveTo(time - this.#room.origin, millis);
    this.soon();
  }

  /** From now on. Most rooms never need it. */
  keepHistory(): History {
    if (!this.#history) {
      this.#history = new History(this.members, this.#rewind, this.#sentTime);
      this.#history.recordViews(this.#views);
    }
    return this.#history;
  }

  /** Something was sent. */
  noteMessage(): void {
    if (this.#hasMessages) return;
    this.#hasMessages = true;
    if (!this.#isRunning) return;
    if (!this.#room.timers.isTicking) return this.soon();
    const { clock } = this.#services;
    this.#cancelAlarm?.();
    this.#cancelAlarm = clock.at(clock.now() + MESSAGE_MILLIS, this.#publish);
  }

  /** At the end of the batch. */
  soon(): void {
    if (this.#isRunning) this.#services.beforeSubmit(this.#publish);
  }

  /** A player's last packets are about to leave, and with them all that is kept back. */
  settle(isDismissed: boolean): void {
    if (isDismissed || this.#hasMessages) this.#publish();
    // All keep the state that the room closed with, whatever "leave" does to it.
    if (this.#room.closure) this.stop();
  }

  /** At once. If the state does not fit, the room has failed on return. */
  flush(): void {
    this.#publish();
  }

  stop(): void {
    this.#isRunning = false;
    this.#cancelAlarm?.();
  }

  readonly #publish = (): void => {
    if (!this.#isRunning) return;
    const [room, { clock, commands }] = [this.#room, this.#services];
    // So that a rule which sends something cannot ask for another run, and that for another.
    this.stop();
    if (!room.timers.isTicking) this.#moveTo(room.now(), UNTICKED_SPAN);
    const [tape, { time, span }] = [new Tape(), this.#moment];
    tape.numbers.push(time, span);
    this.#history?.begin(time, span);
    const [{ clockReads }, start] = [room, performance.now()];
    let hasChanged;
    try {
      hasChanged = this.#track(tape);
      this.#look();
    } catch (thrown) {
      return room.fail("the state", explain(thrown));
    }
    const views = numbersOf(this.#views);
    if (hasChanged || this.#hasMessages || !isEqual(views, this.#told)) {
      commands.state(room.id, tape.numbers.concat(views), tape.chunks);
    }
    if (room.timers.isTicking && time !== this.#sentTime) room.tickTimes.extend(start);
    [this.#told, this.#sentTime, this.#hasMessages, this.#isRunning] = [views, time, false, true];
    // A rule that reads the clock may change its mind though no code has run.
    this.#cancelAlarm = clock[room.clockReads === clockReads ? "poll" : "at"](clock.now() + POLL_MILLIS, this.#publish);
    room.checkpoints?.takeIfDue();
  };

  #moveTo(end: number, millis: number): void {
    const time = Math.max(Math.round(end), this.#moment.time);
    this.#moment = { time, span: time - Math.round(end - millis) };
  }

  #track(tape: Tape): boolean {
    const { state } = this.#room.room;
    if (typeof state !== "object" || state === null) expected("an object from create or migrate", state);
    const changes = this.members.map(({ table: { name }, tracker }) => {
      try {
        return tracker.track((state as Record<string, unknown>)[name], tape);
      } catch (error) {
        throw Fault.at(`.${name}`, error);
      }
    });
    return changes.includes(true);
  }

  #look(): void {
    const state = this.#room.room.state as Record<string, unknown>;
    this.#views = new Map();
    for (const { player, session } of this.#room.seats.values()) {
      if (!session?.isPresent) continue;
      const views = this.members.map((member) => viewOf(member, player, state));
      this.#views.set(session.id, views);
      session.pilot?.report(state, views);
    }
    this.#history?.recordViews(this.#views);
  }
}

function numbersOf(views: ReadonlyMap<number, View[]>): number[] {
  const numbers = [views.size];
  for (const [player, own] of views) {
    numbers.push(player);
    for (const view of own) writeView(numbers, view);
  }
  return numbers;
}

function isEqual(a: number[], b: number[]): boolean {
  return a.length === b.length && a.every((number, index) => number === b[index]);
}

function explain(thrown: unknown): TickwireError {
  const { path, cause } = Fault.at("state", thrown);
  if (cause instanceof TickwireError) return new TickwireError(cause.code, `${path}: ${cause.message}`);
  return new TickwireError("BAD_ARGUMENT", `${path}: ${describe(cause)}`, { cause });
}
