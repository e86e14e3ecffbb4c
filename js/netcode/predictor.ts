import type { RawPredictor } from "../generated/tickwire_netcode.js";
import { expectObject, makeError, optional, refuseUnknown, strict } from "./error.ts";
import { Layout, type FieldKind, type State } from "./fields.ts";
import { wasm } from "./wasm.ts";

/** The settings of a {@link Predictor}, with times in milliseconds. */
export interface PredictorOptions<Name extends string, Input> {
  /** The numbers that the player has, such as `{ x: "linear", y: "linear" }`. */
  fields: Record<Name, FieldKind>;
  /** Where the player starts. */
  state: State<NoInfer<Name>>;
  /** Returns the state after one input, as the server computes it. It runs again on every replay. */
  step: (state: State<NoInfer<Name>>, input: Input) => State<NoInfer<Name>>;
  /** The time over which a correction fades; 0 shows it at once. Default: 200. */
  smoothing?: number;
  /** A longer correction, over all linear fields, is shown at once. Default: Infinity. */
  teleportDistance?: number;
  /** How many inputs may await confirmation. Default: 1,024. */
  maxPending?: number;
}

/** Moves the local player at once, and squares that with the server's word when it comes. */
export class Predictor<Name extends string, Input> {
  readonly #wasm: RawPredictor;
  readonly #layout: Layout<Name>;
  readonly #stepper: { step(values: Float64Array, input: Input): Float64Array };
  #stepping = false;

  /** A predictor at `options.state`, with no inputs yet. */
  constructor(options: PredictorOptions<Name, Input>) {
    expectObject(options, "BAD_OPTION", "the options");
    const { fields, state, step, smoothing, teleportDistance, maxPending, ...unknown } = options;
    refuseUnknown(unknown);
    if (typeof step !== "function") throw makeError("BAD_OPTION", "step must be a function");
    const layout = (this.#layout = new Layout(fields));
    const numbers = [smoothing, teleportDistance, maxPending].map(optional);
    this.#wasm = new (wasm().RawPredictor)(layout.kinds, layout.pack(state), ...numbers);
    this.#stepper = {
      step: (values, input) => {
        this.#stepping = true;
        try {
          const next = step(layout.unpack(values), input);
          expectObject(next, "BAD_ARGUMENT", "what step returns");
          return layout.pack(next);
        } finally {
          this.#stepping = false;
        }
      },
    };
  }

  /** Keeps Vue from wrapping it in a Proxy, behind which private fields throw. */
  get [Symbol.toStringTag](): string {
    return "Predictor";
  }

  /** The prediction without smoothing, for the game's logic. */
  get state(): State<Name> {
    return this.#layout.unpack(this.#raw.state());
  }

  /** How many inputs the server has not confirmed. */
  get pending(): number {
    return this.#raw.pending();
  }

  /**
   * Applies a copy of an input, and returns the number to send with it, from 1.
   * While `maxPending` inputs are unconfirmed, it does nothing and returns undefined: do not send that input.
   */
  input(input: Input, now: number = performance.now()): number | undefined {
    return this.#raw.input(copy(input), strict(now), this.#stepper);
  }

  /**
   * Takes the server's state after input number `confirmed` (0 before any), and replays the later inputs.
   * Returns false, and does nothing, if a later input was confirmed before.
   */
  reconcile(confirmed: number, state: State<Name>, now: number = performance.now()): boolean {
    return this.#raw.reconcile(strict(confirmed), this.#layout.pack(state), strict(now), this.#stepper);
  }

  /** The state to draw now: part of the way through the latest step, plus what is left of earlier corrections. */
  sample(now: number = performance.now()): State<Name> {
    return this.#layout.unpack(this.#raw.sample(strict(now)));
  }

  /** Starts again from `state`, with input number 1, as is needed for a new session. */
  reset(state: State<Name>): void {
    this.#raw.reset(this.#layout.pack(state));
  }

  /** In the middle of a replay, the predictor has no state that would make sense to the caller. */
  get #raw(): RawPredictor {
    if (this.#stepping) throw makeError("BAD_ARGUMENT", "step must use its arguments, not its own Predictor");
    return this.#wasm;
  }
}

/** Games tend to keep one input object and change it, which would rewrite the history that is replayed. */
function copy<Input>(input: Input): Input {
  try {
    return structuredClone(input);
  } catch (cause) {
    throw makeError("BAD_ARGUMENT", "an input must be plain data", { cause });
  }
}
