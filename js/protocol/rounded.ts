// The field types that round a number, to save bytes.
import { checkInteger } from "../codec/encoding.ts";
import { describe, fail } from "../codec/error.ts";
import { FieldType } from "../codec/fields.ts";

const TURN = 2 * Math.PI;
const MAX_STEPS = Number.MAX_SAFE_INTEGER;

/** A number, rounded to a multiple of `step`. It needs no range: a small change takes few bits, wherever it is. */
export function fixed(step: number): FieldType<number> {
  if (!(Number.isFinite(step) && step > 0)) fail("BAD_ARGUMENT", `fixed takes a step above 0, not ${describe(step)}`);
  // 3 / 10 is 0.3, and 3 * 0.1 is not.
  const perUnit = Math.round(1 / step);
  const isFraction = 1 / perUnit === step;
  const check = (steps: number): number =>
    Math.abs(steps) <= MAX_STEPS ? steps : fail("OUT_OF_RANGE", `it is more than 2^53 steps of ${step} from zero`);
  return new FieldType({
    kind: "fixed",
    precision: step,
    toSteps: (value) => check(Math.round(checkFinite(value) / step)),
    fromSteps: (steps) => (isFraction ? check(steps) / perUnit : check(steps) * step),
  });
}

/** Radians, rounded to one of `2 ** bits` directions. Any angle may go in, and one from -π up to π comes out. */
export function angle(bits: number): FieldType<number> {
  const spare = 32 - checkInteger(bits, 1, 32, "an angle's bits");
  const step = TURN / 2 ** bits;
  return new FieldType({
    kind: "angle",
    precision: bits,
    toSteps: (value) => (Math.round((checkFinite(value) % TURN) / step) << spare) >> spare,
    fromSteps: (steps) => checkInteger(steps, -(2 ** (bits - 1)), 2 ** (bits - 1) - 1, "an angle's steps") * step,
  });
}

function checkFinite(value: unknown): number {
  if (typeof value !== "number") fail("BAD_ARGUMENT", `expected a number, not ${describe(value)}`);
  return Number.isFinite(value) ? value : fail("OUT_OF_RANGE", `${value} is not finite`);
}
