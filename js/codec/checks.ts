// The parts from which a check of options is put together.
import { fail } from "./error.ts";

/** @internal */
export type Check<T = unknown> = (value: unknown, name: string) => T;

/** @internal */
export function mustBe(name: string, expected: string): never {
  fail("BAD_OPTION", `${name} must be ${expected}`);
}

/** @internal */
export function unknownName(key: string, name: string, known: string[]): never {
  fail("BAD_OPTION", `unknown name "${key}" in ${name}; known are: ${known.join(" ")}`);
}

/** @internal */
export function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** @internal */
export function isPlain(value: unknown): value is Record<string, unknown> {
  return isObject(value) && !Object.getPrototypeOf(Object.getPrototypeOf(value) ?? Object.prototype);
}

/** @internal */
export const anything: Check = (value) => value;
/** @internal */
export const string: Check<string> = (value, name) => (typeof value === "string" ? value : mustBe(name, "a string"));
/** @internal */
export const boolean: Check<boolean> = (value, name) =>
  typeof value === "boolean" ? value : mustBe(name, "a boolean");
/** @internal */
export const callback: Check = (value, name) => (typeof value === "function" ? value : mustBe(name, "a function"));
/** @internal */
export const integer: Check<number> = (value, name) =>
  Number.isSafeInteger(value) ? (value as number) : mustBe(name, "an integer");
/** @internal */
export const amount: Check<number> = (value, name) =>
  typeof value === "number" && value >= 0 ? value : mustBe(name, "a number that is not negative");

/** @internal */
export function listOf(check: Check): Check {
  return (value, name) =>
    Array.isArray(value) ? Array.from(value, (item) => check(item, name)) : mustBe(name, "an array");
}

type Checked<Checks extends Record<string, Check>> = { [Key in keyof Checks]?: ReturnType<Checks[Key]> };

/**
 * Reads each known member, also one that a class gives its instances, and lets others be. A method keeps its `this`.
 * @internal
 */
export function members<Checks extends Record<string, Check>>(
  checks: Checks,
  ...required: string[]
): Check<Checked<Checks>> {
  return (value, name) => {
    if (!isObject(value)) mustBe(name, "an object");
    const checked: Record<string, unknown> = {};
    for (const [key, check] of Object.entries(checks)) {
      const member: unknown = typeof value[key] === "function" ? value[key].bind(value) : value[key];
      if (member !== undefined || required.includes(key)) checked[key] = check(member, key);
    }
    return checked as Checked<Checks>;
  };
}

/**
 * The same, but a plain object's other members are misspelt. An instance's are its own state.
 * @internal
 */
export function shape<Checks extends Record<string, Check>>(
  checks: Checks,
  ...required: string[]
): Check<Checked<Checks>> {
  const known = Object.keys(checks);
  const read = members(checks, ...required);
  return (value, name) => {
    for (const key of isPlain(value) ? Object.keys(value) : []) if (!known.includes(key)) unknownName(key, name, known);
    return read(value, name);
  };
}
