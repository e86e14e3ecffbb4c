import { asBytes } from "./encoding.ts";
import { fail } from "./error.ts";
import type { LimitedSchema } from "./schema.ts";

/**
 * Passes a value that is within its limits. One of the wrong type passes too, for the writer to name.
 * @internal
 */
export function checkLimit<T>({ min, max }: LimitedSchema, value: T): T {
  if (typeof value === "number") {
    if (value >= min && value <= max) return value;
    fail("OUT_OF_RANGE", Number.isFinite(value) ? `${value} is not from ${min} to ${max}` : `${value} is not finite`);
  }
  const size = sizeOf(value, max);
  return size > max ? fail("OUT_OF_RANGE", `its length is ${size}, and at most ${max} is allowed`) : value;
}

function sizeOf(value: unknown, max: number): number {
  // In code points, which are never more than the UTF-16 units.
  if (typeof value === "string") return value.length > max ? Array.from(value).length : 0;
  const { length, size } = (asBytes(value) ?? Object(value)) as { length?: number; size?: number };
  return length ?? size ?? 0;
}
