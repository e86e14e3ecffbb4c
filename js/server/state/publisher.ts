import { describe, TickwireError } from "../../codec/error.ts";
import { Fault } from "../../codec/fault.ts";
import type { HostedRoom, Services } from "../hosted-room.ts";
import { expected, Tape } from "./tape.ts";
import { Tracker } from "./tracker.ts";
import { writeView, type Member, type Rule } from "./visibility.ts";

/** How long a message waits for the next tick's state. */
const MESSAGE_MILLIS = 50;
/** How often the state is looked at, for changes made by code that the room does not run. */
const POLL_MILLIS = 200;

/**
 * Decides when a room's state goes to the addon, which keeps the room's messages back until it has.
 * @internal
 */
export class Publisher {
  readonly #room: HostedRoom;
  readonly #services: Services;
  readonly #members: (Member & { tracker: Tracker })[];
  /** What each player saw at the last time. */
  #views: number[] = [];
  #hasMessages = false;
  #isRunning = false;
  #cancelAlarm: (() => void) | undefined;

  constructor(room: HostedRoom, rules: readonly Rule[], services: Services) {
    this.#room = room;
    this.#services = services;
    this.#members = room.wire.state.map((table, index) => {
      const rule = rules[index];
      // Once, since it would come for every player and update.
      const report = (thrown: unknown): void => room.reportOnce(`visible.${table.name}`, thrown);
      return { table, rule, report, tracker: new Tracker(table, rule?.near !== undefined) };
    });
  }

  /** The room has a state from now on. */
  start(): void {
    this.#isRunning = true;
    this.soon();
  }

  /** The game's code has run. */
  touch(): void {
    if (!this.#room.timers.isTicking) this.soon();
  }

  /** Something was sent. */
  noteMessage(): void {
    if (this.#hasMessages || !this.#isRunning) return;
    this.#hasMessages = true;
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

  stop(): void {
    this.#isRunning = false;
    this.#cancelAlarm?.();
  }

  readonly #publish = (): void => {
    if (!this.#isRunning) return;
    const [room, { clock, commands }] = [this.#room, this.#services];
    // So that a rule which sends something cannot ask for another run, and that for another.
    this.stop();
    const tape = new Tape();
    tape.numbers.push(room.now());
    let hasChanged;
    try {
      hasChanged = this.#track(tape);
    } catch (thrown) {
      return room.fail("the state", explain(thrown));
    }
    const views = this.#look();
    if (hasChanged || this.#hasMessages || !isEqual(views, this.#views)) {
      commands.state(room.id, tape.numbers.concat(views), tape.chunks);
    }
    [this.#views, this.#hasMessages, this.#isRunning] = [views, false, true];
    this.#cancelAlarm = clock.poll(clock.now() + POLL_MILLIS, this.#publish);
  };

  #track(tape: Tape): boolean {
    const { state } = this.#room.room;
    if (typeof state !== "object" || state === null) expected("an object from create", state);
    const changes = this.#members.map(({ table: { name }, tracker }) => {
      try {
        return tracker.track((state as Record<string, unknown>)[name], tape);
      } catch (error) {
        throw Fault.at(`.${name}`, error);
      }
    });
    return changes.includes(true);
  }

  #look(): number[] {
    const state = this.#room.room.state as Record<string, unknown>;
    const seats = [...this.#room.seats.values()].filter((seat) => seat.isPresent);
    const views = [seats.length];
    for (const { player } of seats) {
      views.push(player.id);
      for (const member of this.#members) writeView(views, member, player, state);
    }
    return views;
  }
}

function isEqual(a: number[], b: number[]): boolean {
  return a.length === b.length && a.every((number, index) => number === b[index]);
}

function explain(thrown: unknown): TickwireError {
  const { path, cause } = Fault.at("state", thrown);
  if (cause instanceof TickwireError) return new TickwireError(cause.code, `${path}: ${cause.message}`);
  return new TickwireError("BAD_ARGUMENT", `${path}: ${describe(cause)}`, { cause });
}
