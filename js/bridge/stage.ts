import type { Cmd } from "../codec/error.ts";
import { Writer } from "../codec/writer.ts";
import type { Core } from "../generated/tickwire.js";
import type { SendLimits } from "./host.ts";

/** For each packet: its command, size, time of expiry, and `latest` as a number or as a place in the words. */
const NUMBERS = 5;
const MAX_PACKETS = 128;
const MAX_BYTES = 8 << 10;

/**
 * Sends that only join a batch, kept on this side so that they cross into wasm together.
 * @internal
 */
export class Stage {
  /** How many more bytes Rust has said that it will take. */
  room = 0;
  readonly #limits: SendLimits;
  readonly #numbers = new Float64Array(MAX_PACKETS * NUMBERS);
  readonly #bodies = new Uint8Array(MAX_BYTES);
  #words: string[] = [];
  #count = 0;
  #size = 0;
  #date = 0;
  #time = 0;

  constructor(limits: SendLimits) {
    this.#limits = limits;
  }

  /** Returns false for a packet that Rust must judge at once. */
  add(cmd: number, body: Writer | Uint8Array, ttl: number | undefined, latest: Cmd | undefined): boolean {
    const { minCmd, maxCmd, minBody, maxBody, overhead } = this.#limits;
    const size = body.length;
    if (cmd < minCmd || cmd > maxCmd || size < minBody || size > maxBody || size + overhead > this.room) return false;
    if (this.#count === MAX_PACKETS || this.#size + size > MAX_BYTES) return false;

    const numbers = this.#numbers;
    const at = this.#count++ * NUMBERS;
    numbers[at] = cmd;
    numbers[at + 1] = size;
    numbers[at + 2] = ttl === undefined ? Infinity : this.#now() + ttl;
    numbers[at + 3] = typeof latest === "number" ? latest : NaN;
    numbers[at + 4] = typeof latest === "string" ? this.#placeOf(latest) : NaN;
    if (body instanceof Writer) body.copyTo(this.#bodies, this.#size);
    else this.#bodies.set(body, this.#size);
    this.#size += size;
    this.room -= size + overhead;
    return true;
  }

  /** Hands the packets over. It must come before anything else that the core does. */
  drain(core: Core): void {
    this.room = 0;
    if (this.#count === 0) return;
    const numbers = this.#numbers.subarray(0, this.#count * NUMBERS);
    const bodies = this.#bodies.subarray(0, this.#size);
    const words = this.#words;
    this.#count = this.#size = 0;
    this.#words = [];
    core.sendStaged(numbers, bodies, words);
  }

  /** `performance.now()` to the millisecond. In Chromium that call costs as much as a send, and `Date.now()` far less. */
  #now(): number {
    const date = Date.now();
    if (date !== this.#date) [this.#date, this.#time] = [date, performance.now()];
    return this.#time;
  }

  #placeOf(word: string): number {
    const place = this.#words.indexOf(word);
    return place >= 0 ? place : this.#words.push(word) - 1;
  }
}
