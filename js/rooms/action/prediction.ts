import { anything, callback, shape } from "../../codec/checks.ts";
import { fail } from "../../codec/error.ts";
import type { MessageType } from "../../codec/message.ts";
import type { Reader } from "../../codec/reader.ts";
import type { Timing } from "../../codec/timing.ts";
import type { RawPrediction } from "../../generated/tickwire_netcode.js";
import { ABSENT, partsOf, TELEPORTED, type Part } from "../../protocol/action.ts";
import { readBody, writeBody } from "../../protocol/wire.ts";
import { newWriter, readerOf, type Wasm } from "../core.ts";
import type { Member } from "../state/member.ts";
import { call } from "../state/mirror.ts";
import { Stepper } from "./stepper.ts";

/** How a player's own thing moves. */
export interface PredictOptions<Thing, Input> {
  /** Gives the thing after one input, as the room computes it. It runs again on every replay. */
  step: (thing: Thing, input: Input) => Thing;
  /** Gives the controls as they are now. It is called at the room's rate. */
  read: () => Input;
  /** A longer move or correction is shown at once, as at the edge of a world that wraps. None by default. */
  teleportDistance?: number;
}

/**
 * What a prediction needs of its room.
 * @internal
 */
export interface Link {
  readonly member: Member;
  readonly key: unknown;
  readonly input: MessageType<unknown>;
  /** The room's rate of inputs, which a deploy may change. */
  hz(): number;
  readonly wasm: Wasm;
  readonly timing: Timing;
  /** Returns whether it was sent. */
  send(input: unknown): boolean;
}

/** The time lost in a longer frame is not made up. */
const LONGEST_FRAME = 250;
/** With no word from the room for this long, the thing stops. */
const PATIENCE = 2000;
/** While frames come this often, they make the inputs, so that a key shows in the very next one. */
const FRAME_TIMEOUT = 100;

const predictOptions = shape({ step: callback, read: callback, teleportDistance: anything }, "step", "read");

/** The player's own thing, which answers to their controls at once. */
export class Prediction<Thing = unknown> {
  readonly #link: Link;
  readonly #read: () => unknown;
  readonly #stepper: Stepper;
  readonly #teleportDistance: number;
  #raw: RawPrediction;
  readonly #parts: Part[];
  /** The exact value of each part, once the room has told it. */
  readonly #values: unknown[] = [];
  #corrections = 0;
  #nextStep: number;
  #lastFrame = -Infinity;
  #isStepping = false;
  #unsent: unknown;
  /** None once it has stopped. */
  #cancelTimer: (() => void) | undefined;

  /** @internal */
  constructor(link: Link, options: unknown, earlier: Prediction | undefined) {
    const { step, read, teleportDistance = Infinity } = predictOptions(options, "predict's options");
    const { table } = link.member;
    this.#link = link;
    this.#read = read as () => unknown;
    this.#stepper = new Stepper(table.value, step as () => unknown);
    this.#parts = partsOf(table);
    this.#teleportDistance = Number(teleportDistance);
    this.#raw = this.#startFrom(earlier ? earlier.#raw.thing() : this.#entry());
    this.#nextStep = link.timing.now();
    this.#setTimer();
  }

  /** Keeps Vue from wrapping it in a Proxy, behind which private fields throw. */
  get [Symbol.toStringTag](): string {
    return "Prediction";
  }

  /** How often the room has put a fraction or an angle elsewhere than was predicted. */
  get corrections(): number {
    return this.#corrections;
  }

  /** The thing as it should be drawn now, or `undefined` while the map has none. Call it in every frame. */
  sample(): Thing | undefined {
    if (this.#isStepping) fail("BAD_ARGUMENT", "step must use its arguments, not its own prediction");
    const now = (this.#lastFrame = this.#link.timing.now());
    this.#catchUp(now);
    const thing: unknown = this.#raw.thing();
    return thing === undefined ? undefined : (this.#stepper.withNumbers(thing, this.#raw.sample(now)) as Thing);
  }

  /** Sends no more inputs. */
  stop(): void {
    this.#cancelTimer?.();
    this.#cancelTimer = undefined;
  }

  /**
   * Forgets its inputs, and starts from the state as it is. Returns whether it is still running.
   * @internal
   */
  restart(): boolean {
    if (!this.#cancelTimer) return false;
    this.#raw.free();
    [this.#raw, this.#unsent, this.#values.length] = [this.#startFrom(this.#entry()), undefined, 0];
    return true;
  }

  /**
   * Takes the room's word, which is how many inputs it is through, and the parts that have changed.
   * @internal
   */
  reconcile(body: Reader): void {
    const [done, status, values] = [body.readVarint(), body.readUnsignedByte(), this.#values];
    // Before that, it went by rounded values, or by nothing.
    const wasExact = values.length > 0;
    if (status === ABSENT) values.length = 0;
    while (body.bytesAvailable > 0) {
      const index = body.readVarint();
      values[index] = (this.#parts[index] ?? fail("BAD_MESSAGE", "there is no such field")).type.read(body).value;
    }
    const isRecord = this.#parts[0]?.name !== undefined && status !== ABSENT;
    const thing = isRecord
      ? Object.fromEntries(this.#parts.map(({ name }, i) => [name as string, values[i]]))
      : values[0];
    const hasAppeared = this.#raw.thing() === undefined;
    const wasWrong = this.#stepping(() => this.#raw.reconcile(done, thing, this.#link.timing.now(), this.#stepper));
    if (hasAppeared || status === TELEPORTED) this.#raw.snap();
    else if (wasWrong && wasExact && status !== ABSENT) this.#corrections++;
  }

  #entry(): unknown {
    return (this.#link.member.value as Map<unknown, unknown>).get(this.#link.key);
  }

  #startFrom(thing: unknown): RawPrediction {
    const stepper = this.#stepper;
    return new this.#link.wasm.RawPrediction(new Uint8Array(stepper.kinds), thing, this.#teleportDistance, stepper);
  }

  #catchUp(now: number): void {
    const step = 1000 / this.#link.hz();
    this.#nextStep = Math.max(this.#nextStep, now - Math.max(LONGEST_FRAME, step));
    while (this.#cancelTimer && this.#nextStep <= now) {
      const time = this.#nextStep;
      // The controls may sample too, to aim from where the thing is.
      this.#nextStep = Infinity;
      try {
        if (this.#flush() && this.#raw.pending() * step < PATIENCE) this.#makeInput(time);
      } finally {
        this.#nextStep = time + step;
      }
    }
  }

  #makeInput(time: number): void {
    const { input: type } = this.#link;
    // Through the wire's rounding, so that both ends step with the same values.
    const input = readBody(readerOf(writeBody(newWriter(), type, this.#read()).toBytes()), type);
    // Inputs are numbered by their order, so both ends must have the same ones, even if the outbox is full or step throws.
    this.#stepping(() => this.#raw.input(input, time, this.#stepper));
    this.#unsent = input;
    this.#flush();
  }

  /** Returns whether all inputs are on their way. */
  #flush(): boolean {
    if (this.#unsent !== undefined && this.#link.send(this.#unsent)) this.#unsent = undefined;
    return this.#unsent === undefined;
  }

  #stepping<T>(work: () => T): T {
    this.#isStepping = true;
    try {
      return work();
    } finally {
      this.#isStepping = false;
    }
  }

  #setTimer(): void {
    const { timing } = this.#link;
    this.#cancelTimer = timing.at(Math.max(this.#nextStep, this.#lastFrame + FRAME_TIMEOUT), () => {
      if (timing.now() >= this.#lastFrame + FRAME_TIMEOUT) call(() => this.#catchUp(timing.now()));
      if (this.#cancelTimer) this.#setTimer();
    });
  }
}
