import type { ErrorCode } from "../codec/error.ts";

/**
 * Throws what the core would, without its class, which this entry point cannot share.
 * @internal
 */
export function fail(code: ErrorCode, message: string): never {
  throw Object.assign(new Error(message), { name: "TickwireError", code });
}

/**
 * Refuses what is no object, and any key outside `known`, which is most likely misspelt.
 * @internal
 */
export function checkKeys(options: unknown, known: string[], what: string): void {
  if (typeof options !== "object" || !options) fail("BAD_OPTION", `${what} takes an object of options`);
  const unknown = Object.keys(options).find((key) => !known.includes(key));
  if (unknown !== undefined) fail("BAD_OPTION", `${what} has no option "${unknown}"; it has ${known.join(", ")}`);
}
