import { hash } from "node:crypto";
import { describe, TickwireError } from "../../codec/error.ts";
import type { Clock } from "../clock.ts";
import { errorOf, type EventOf } from "../events.ts";
import type { HostedRoom } from "../hosted-room.ts";
import { checkState, encodeRoom, seatsToSave, withTime } from "./record.ts";

/** With the wait for the next tick, and for the store to gather a commit, that makes a second. */
const SHORTEST_INTERVAL = 850;
const LONGEST_INTERVAL = 4850;
/** A larger room waits longer, so that saving takes about the same share of the time. */
const BYTES_PER_MILLI = 100;
/** An unchanged room is written again after this long, so that the store does not take it for forgotten. */
const REFRESH_MILLIS = 24 * 60 * 60_000;

/**
 * Decides when a room is saved.
 * @internal
 */
export class Checkpoints {
  /** Whether the store may have a save of the room. */
  hasSave = false;
  /** How often the room has failed since it was last saved by a shutdown. */
  failures = 0;
  readonly #room: HostedRoom;
  readonly #clock: Clock;
  /** The calls of `save` that wait, by their numbers. */
  readonly #calls = new Map<number, PromiseWithResolvers<void>>();
  #lastCall = 0;
  #sentCall = 0;
  #last: { digest: string; time: number } | undefined;
  #interval = SHORTEST_INTERVAL;
  #isDue = false;
  /** None unless it is running. */
  #cancelAlarm: (() => void) | undefined;

  constructor(room: HostedRoom, clock: Clock) {
    this.#room = room;
    this.#clock = clock;
  }

  /** How often `save` has been called. */
  get calls(): number {
    return this.#lastCall;
  }

  start(): void {
    this.#setAlarm();
  }

  /** Rejects the calls that wait, if there is a `cause`. */
  stop(cause?: string): void {
    this.#cancelAlarm?.();
    [this.#cancelAlarm, this.#isDue] = [undefined, false];
    if (cause) this.#settle(this.#lastCall, new TickwireError("SAVE_FAILED", cause));
  }

  save(): Promise<void> {
    if (!this.#cancelAlarm) {
      return Promise.reject(new TickwireError("SAVE_FAILED", "the room has not finished its setup, or has stopped"));
    }
    const call = Promise.withResolvers<undefined>();
    this.#calls.set(++this.#lastCall, call as PromiseWithResolvers<void>);
    this.#request(true);
    return call.promise;
  }

  /** Takes a checkpoint once what is under way in this task is done. */
  followUp(): void {
    this.#room.timers.after(0, () => this.#request(true));
  }

  /** The store may not have the last one. */
  forget(): void {
    this.#last = undefined;
  }

  /** The state has just been seen to fit the protocol. One that would fail the room must not become its checkpoint. */
  takeIfDue(): void {
    if (!this.#isDue) return;
    const room = this.#room;
    try {
      const encoded = encodeRoom(room, false);
      const [last, digest] = [this.#last, hash("sha1", encoded)];
      this.#interval = Math.min(Math.max(encoded.length / BYTES_PER_MILLI, SHORTEST_INTERVAL), LONGEST_INTERVAL);
      if (digest !== last?.digest) checkState(room);
      const isFresh = digest === last?.digest && !room.timers.isCounting && room.now() < last.time + REFRESH_MILLIS;
      if (!isFresh || this.#sentCall < this.#lastCall) this.send(encoded, false);
      if (!isFresh) this.#last = { digest, time: room.now() };
    } catch (error) {
      room.reportOnce("saving", error);
      this.#settle(this.#lastCall, new TickwireError("SAVE_FAILED", describe(error), { cause: error }));
    }
    this.#setAlarm();
  }

  send(encoded: Buffer, isLast: boolean): void {
    const [room, seats] = [this.#room, seatsToSave(this.#room)];
    const idsOf = (isSpectator: boolean): number[] =>
      seats.filter(({ player }) => player.isSpectator === isSpectator).map(({ id }) => id);
    const call = this.#sentCall < this.#lastCall ? (this.#sentCall = this.#lastCall) : undefined;
    const snapshot = { players: idsOf(false), spectators: idsOf(true), call, isLast };
    room.commands.save(room.id, snapshot, withTime(room.now(), encoded));
    this.hasSave = true;
  }

  answered({ call, error }: EventOf<"saved">): void {
    if (error) this.forget();
    if (call !== null) this.#settle(call, error ? errorOf(error) : undefined);
  }

  #setAlarm(): void {
    this.stop();
    this.#cancelAlarm = this.#clock.poll(this.#clock.now() + this.#interval, () => this.#request(false));
  }

  #request(isUrgent: boolean): void {
    const { publisher, timers } = this.#room;
    this.#isDue = true;
    if (!publisher) queueMicrotask(() => this.takeIfDue());
    else if (isUrgent || !timers.isTicking) publisher.soon();
  }

  #settle(lastCall: number, error: TickwireError | undefined): void {
    for (const [number, call] of this.#calls) {
      if (number > lastCall) return;
      this.#calls.delete(number);
      if (error) call.reject(error);
      else call.resolve();
    }
  }
}
