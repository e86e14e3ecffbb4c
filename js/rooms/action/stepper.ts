import { describe, fail } from "../../codec/error.ts";
import type { Schema } from "../../codec/schema.ts";
import { motionOf } from "../../protocol/blend.ts";

/** As `fields` in crates/netcode/src/js.rs numbers them. */
const KINDS = { linear: 0, radians: 1, discrete: 3 };

type Thing = Record<string, unknown>;

/**
 * The game's step and objects, as crates/netcode/src/js/rooms.rs uses them.
 * @internal
 */
export class Stepper {
  /** The first number is none of the game's: it says whether the thing is there. */
  readonly kinds: number[] = [KINDS.discrete];
  readonly #schema: Schema;
  readonly #step: (thing: unknown, input: unknown) => unknown;

  constructor(schema: Schema, step: (thing: unknown, input: unknown) => unknown) {
    this.#schema = schema;
    this.#step = step;
    const addKinds = (schema: Schema): void => {
      const motion = motionOf(schema);
      if (motion) this.kinds.push(KINDS[motion]);
      else if (typeof schema !== "string" && schema.kind === "record")
        schema.members.forEach((it) => addKinds(it.schema));
    };
    addKinds(schema);
  }

  /** On copies, so that a step may change its arguments. */
  step(thing: unknown, input: unknown): unknown {
    return (
      this.#step(...structuredClone<[unknown, unknown]>([thing, input])) ??
      fail("BAD_ARGUMENT", "step must return the next thing")
    );
  }

  numbers(thing: unknown): Float64Array {
    const numbers = new Float64Array(this.kinds.length);
    if (thing === undefined) return numbers;
    numbers[0] = 1;
    let index = 1;
    mapNumbers(this.#schema, thing, "it", (number) => (numbers[index++] = isUsable(number) ? number : 0));
    return numbers;
  }

  /** A copy of `thing` with these numbers. */
  withNumbers(thing: unknown, numbers: Float64Array): unknown {
    let index = 1;
    return mapNumbers(this.#schema, thing, "it", (number) => {
      const drawn = numbers[index++] as number;
      return isUsable(number) ? drawn : number;
    });
  }
}

/** Anything larger, such as `Infinity`, stays as it is. */
function isUsable(number: number): boolean {
  return Math.abs(number) <= Number.MAX_SAFE_INTEGER;
}

function mapNumbers(schema: Schema, value: unknown, name: string, change: (number: number) => number): unknown {
  if (motionOf(schema)) {
    const isNumber = typeof value === "number" && !Number.isNaN(value);
    return isNumber ? change(value) : fail("BAD_ARGUMENT", `after step, ${name} is ${describe(value)}`);
  }
  if (typeof schema === "string" || schema.kind !== "record") return value;
  const record = { ...(value as Thing) };
  for (const member of schema.members)
    record[member.name] = mapNumbers(member.schema, record[member.name], member.name, change);
  return record;
}
