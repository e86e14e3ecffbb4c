import type { ErrorCode } from "../codec/error.ts";

/**
 * An error with the name and codes of the core's. It is not of the core's class, which this bundle leaves out.
 * @internal
 */
export function makeError(code: ErrorCode, message: string, options?: ErrorOptions): Error {
  return Object.assign(new Error(message, options), { name: "TickwireError", code });
}

/**
 * The boundary would turn `null` or `""` into 0. As NaN, Rust refuses them by name.
 * @internal
 */
export function strict(value: unknown): number {
  return typeof value === "number" ? value : NaN;
}

/** @internal */
export function optional(value: unknown): number | undefined {
  return value === undefined ? undefined : strict(value);
}

/** @internal */
export function expectObject(value: unknown, code: ErrorCode, what: string): void {
  if (typeof value !== "object" || !value) throw makeError(code, `${what} must be an object`);
}

/** @internal */
export function refuseUnknown(options: object): void {
  const [name] = Object.keys(options);
  if (name !== undefined) throw makeError("BAD_OPTION", `there is no option "${name}"`);
}
