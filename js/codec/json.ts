// JSON that changes no value in silence.
import { tagOf } from "./encoding.ts";
import { describe, fail } from "./error.ts";

const STRING_OR_NUMBER = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** `JSON.parse`, but an integer beyond the safe range becomes a BigInt in place of being rounded. */
export function parseJson(text: string): unknown {
  const value: unknown = JSON.parse(text);
  if (!/\d{16}/.test(text)) return value;
  const isBig = (token: string): boolean => /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token));
  return withBigInts(
    value,
    JSON.parse(text.replace(STRING_OR_NUMBER, (token) => (isBig(token) ? `"${token}"` : token))),
  );
}

/** `exact` is the same value, but with its large integers as strings. */
function withBigInts(value: unknown, exact: unknown): unknown {
  if (typeof value === "number" && typeof exact === "string") return BigInt(exact);
  if (typeof value === "object" && value !== null) {
    const members = value as Record<string, unknown>;
    for (const key of Object.keys(members)) members[key] = withBigInts(members[key], (exact as typeof members)[key]);
  }
  return value;
}

/** `JSON.stringify`, but a BigInt becomes an integer, and what would become `{}`, such as a Map, is `BAD_ARGUMENT`. */
export function stringifyJson(value: unknown): string {
  // A BigInt passes as a string that no other can be mistaken for.
  let mark: string | undefined;
  function replace(key: string, member: unknown): unknown {
    if (typeof member === "bigint") return `${(mark ??= `bigint${Math.random()}`)}:${member}`;
    if (typeof member !== "object" || member === null || Array.isArray(member)) return member;
    const tag = tagOf(member);
    if (tag === "[object Object]" || (Object.keys(member).length > 0 && !(Symbol.iterator in member))) return member;
    throw new TypeError(`${key === "" ? "it" : key} is an ${tag}`);
  }
  try {
    const text = JSON.stringify(value, replace);
    return mark === undefined ? text : text.replace(new RegExp(`"${mark}:(-?\\d+)"`, "g"), "$1");
  } catch (error) {
    fail("BAD_ARGUMENT", `the body is not JSON: ${describe(error)}`);
  }
}
