import { PAGE_TIMING, type Timing } from "../codec/timing.ts";
import type { RawClock } from "../generated/tickwire_netcode.js";
import { expectObject, makeError, strict } from "./error.ts";
import { wasm } from "./wasm.ts";

/** One round trip, in milliseconds. */
export interface ClockSample {
  /** `performance.now()` when the question left. */
  readonly sentAt: number;
  /** The server's time in the answer. */
  readonly serverTime: number;
  /** `performance.now()` when the answer arrived. */
  readonly receivedAt: number;
}

/** What a {@link Clock} needs of a `Client`. */
export interface ClockSource {
  /** The clock pings only while this is `"open"`. */
  readonly state: string;
  /** Asks the server for its time; false if it cannot. */
  ping(): boolean;
  /** Listens to the answers. Returns the listener's remover. */
  on(event: "pong", listener: (sample: ClockSample) => unknown): () => void;
  /** Listens to openings, or to the end of the session. Returns the listener's remover. */
  on(event: "open" | "close", listener: () => unknown): () => void;
}

/** The server's time, estimated from round trips. */
export class Clock {
  #raw: RawClock;
  readonly #timing: Timing;
  #cancelPing: (() => void) | undefined;
  #removers: (() => void)[] = [];

  /** Given a client with `resume`, it pings by itself whenever that is open. Otherwise, call {@link addSample}. */
  constructor(client?: ClockSource);
  /** @internal */
  // eslint-disable-next-line @typescript-eslint/unified-signatures -- users see only the other
  constructor(client: ClockSource, timing: Timing);
  constructor(client?: ClockSource, timing: Timing = PAGE_TIMING) {
    this.#timing = timing;
    this.#raw = new (wasm().RawClock)();
    if (client !== undefined) this.#follow(client);
  }

  /** Keeps Vue from wrapping it in a Proxy, behind which private fields throw. */
  get [Symbol.toStringTag](): string {
    return "Clock";
  }

  /** Server time minus `performance.now()`; undefined before the first sample. */
  get offset(): number | undefined {
    return this.#raw.offset();
  }

  /** The median of the latest 16 round trips; undefined before the first sample. */
  get roundTrip(): number | undefined {
    return this.#raw.round_trip();
  }

  /** The server's time, which never runs backwards within a session; undefined before the first sample. */
  now(now: number = this.#timing.now()): number | undefined {
    return this.#raw.now(strict(now));
  }

  /** Adds a round trip that the game measured. */
  addSample(sample: ClockSample): void {
    expectObject(sample, "BAD_ARGUMENT", "a sample");
    this.#raw.add_sample(strict(sample.sentAt), strict(sample.serverTime), strict(sample.receivedAt));
  }

  /** Stops pinging and lets go of the client. The clock runs on with what it knows. */
  stop(): void {
    this.#cancelPing?.();
    for (const remove of this.#removers.splice(0)) remove();
  }

  #follow(client: ClockSource): void {
    if (typeof (client as Partial<ClockSource> | null)?.ping !== "function") {
      throw makeError("BAD_ARGUMENT", "a Clock takes a Client, or nothing");
    }
    let sessionEnded = false;
    const ping = (): void => {
      if (client.state !== "open") return;
      if (!client.ping()) {
        this.stop();
        throw makeError("BAD_ARGUMENT", "a Clock's client needs resume: true; without it, feed a new Clock() samples");
      }
      this.#cancelPing = this.#timing.at(this.#timing.now() + this.#raw.next_ping(), ping);
    };
    const opened = (): void => {
      // A new session may be with another room or server, whose time has nothing to do with the last one's.
      if (sessionEnded) this.#raw = new (wasm().RawClock)();
      sessionEnded = false;
      this.#cancelPing?.();
      this.#raw.hurry();
      ping();
    };
    const closed = (): void => {
      sessionEnded = true;
      this.#cancelPing?.();
    };
    this.#removers = [
      client.on("pong", (sample) => this.addSample(sample)),
      client.on("open", opened),
      client.on("close", closed),
    ];
    ping();
  }
}
