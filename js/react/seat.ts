import type { CloseInfo } from "../client/events.ts";

/** What the hook needs of a joined room. */
export interface Joined {
  /** The room's state. */
  readonly state: unknown;
  /** Listens to an event. */
  on(event: "state" | "open" | "reconnecting" | "close", listener: (value: unknown) => unknown): unknown;
  /** Gives up the seat. */
  leave(): Promise<void>;
}

/** @internal */
export interface Snapshot {
  readonly status: "idle" | "joining" | "open" | "reconnecting" | "closed" | "failed";
  readonly room: Joined | undefined;
  readonly state: unknown;
  readonly error: unknown;
}

/** @internal */
export const IDLE: Snapshot = { status: "idle", room: undefined, state: undefined, error: undefined };
/** @internal */
export const JOINING: Snapshot = { ...IDLE, status: "joining" };

/**
 * The seats in use, by their keys. They are outside React, which mounts twice under StrictMode and may remount on a hot
 * reload.
 * @internal
 */
export const seats = new Map<string, Seat>();

/** The departures under way. A join waits for them, since the seat that it wants may be the one that they free. */
let departures: Promise<unknown> = Promise.resolve();

/**
 * One stay in a room, for as long as a component uses it.
 * @internal
 */
export class Seat {
  snapshot = JOINING;
  readonly #key: string;
  readonly #listeners = new Set<() => void>();
  readonly #joined: Promise<Joined | undefined>;
  #release: ReturnType<typeof setTimeout> | undefined;

  constructor(key: string, join: () => Promise<Joined | undefined>) {
    this.#key = key;
    seats.set(key, this);
    this.#joined = this.#join(join).then(this.#follow, this.#fail);
  }

  async #join(join: () => Promise<Joined | undefined>): Promise<Joined | undefined> {
    // By then React has run all of a commit's effects, and let go of any seat that this one replaces.
    await Promise.resolve();
    for (const seat of seats.values()) seat.#leaveIfUnused();
    await departures;
    return seats.get(this.#key) === this ? join() : undefined;
  }

  subscribe(listener: () => void): () => void {
    clearTimeout(this.#release);
    this.#listeners.add(listener);
    return () => {
      this.#listeners.delete(listener);
      this.#release = setTimeout(() => this.#leaveIfUnused());
    };
  }

  #leaveIfUnused(): void {
    if (this.#listeners.size > 0 || seats.get(this.#key) !== this) return;
    seats.delete(this.#key);
    const leaving = this.#joined.then((room) => room?.leave());
    // Nobody waits for a join, which may never end.
    if (this.snapshot.room) departures = Promise.allSettled([departures, leaving]).then(() => undefined);
  }

  readonly #follow = (room: Joined | undefined): Joined | undefined => {
    room?.on("state", () => this.#update({ state: room.state }));
    room?.on("reconnecting", () => this.#update({ status: "reconnecting" }));
    room?.on("open", () => this.#update({ status: "open" }));
    room?.on("close", (info) => this.#update({ status: "closed", error: (info as CloseInfo).error }));
    this.#update(room ? { status: "open", room, state: room.state } : IDLE);
    return room;
  };

  readonly #fail = (error: unknown): undefined => {
    this.#update({ status: "failed", error });
    return undefined;
  };

  #update(change: Partial<Snapshot>): void {
    this.snapshot = { ...this.snapshot, ...change };
    for (const listener of [...this.#listeners]) listener();
  }
}
