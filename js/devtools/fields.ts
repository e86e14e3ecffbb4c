// A value as a flat list of fields, each of bounded length.
import { asBytes, tagOf } from "../codec/encoding.ts";
import type { Reader } from "../codec/reader.ts";
import type { Writer } from "../codec/writer.ts";

const MAX_DEPTH = 8;

/**
 * How many of a packet's fields are shown.
 * @internal
 */
export const MAX_FIELDS = 200;

/**
 * A path, and its value as text. A number stays one, since a row shortens it.
 * @internal
 */
export type Field = [path: string, value: string | number];

/** @internal */
export const toHex = (bytes: Uint8Array): string =>
  Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join(" ");

/** @internal */
export const clip = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length)}…` : text;

/**
 * By its tag, since this entry point does not share the client's classes.
 * @internal
 */
export const isReader = (value: unknown): value is Reader => tagOf(value) === "[object Reader]";

/**
 * The bytes that a value stands for: of a reader, those that are left.
 * @internal
 */
export function bytesOf(value: unknown): Uint8Array | undefined {
  if (isReader(value)) return value.toBytes().subarray(value.position);
  return tagOf(value) === "[object Writer]" ? (value as Writer).toBytes() : asBytes(value);
}

function show(value: unknown): string | number {
  if (typeof value === "number") return value;
  if (typeof value === "string") return JSON.stringify(clip(value, 500));
  return typeof value === "function" ? "function" : String(value);
}

function* membersOf(value: object, path: string): Generator<[path: string, value: unknown]> {
  if (Array.isArray(value) || value instanceof Map) {
    for (const [key, inner] of value.entries()) yield [`${path}[${show(key)}]`, inner];
  } else if (value instanceof Set) {
    yield* membersOf([...value], path);
  } else {
    for (const [key, inner] of Object.entries(value)) yield [path ? `${path}.${key}` : key, inner];
  }
}

function* leaves(value: unknown, path: string, depth: number): Generator<Field, void, void> {
  if (typeof value !== "object" || !value || value instanceof Date) return yield [path, show(value)];
  const bytes = bytesOf(value);
  if (bytes) return yield [path, `<${clip(toHex(bytes.subarray(0, 33)), 96)}>`];
  const bracketed = (inside: string): string => (Array.isArray(value) ? `[${inside}]` : `{${inside}}`);
  let isEmpty = true;
  for (const [innerPath, inner] of membersOf(value, path)) {
    if (depth === MAX_DEPTH) return yield [path, bracketed("…")];
    isEmpty = false;
    yield* leaves(inner, innerPath, depth + 1);
  }
  if (isEmpty) yield [path, bracketed("")];
}

/**
 * Up to `limit` of the plain values within what `read` gives, and a mark if there are more. A large value costs only
 * what is taken of it.
 * @internal
 */
export function flatten(read: () => unknown, limit: number): Field[] {
  try {
    const value = read();
    const fields: Field[] = [];
    for (const [path, leaf] of value === undefined ? [] : leaves(value, "", 0)) {
      if (fields.length === limit) return [...fields, ["", "…"]];
      fields.push([clip(path, 100), leaf]);
    }
    return fields;
  } catch (error) {
    return [["unreadable", clip(error instanceof Error ? error.message : String(error), 500)]];
  }
}
