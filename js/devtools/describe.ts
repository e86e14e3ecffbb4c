// A packet's contents as plain text, of bounded length.
import { HEX_BYTES, type Entry } from "./packet-log.ts";

const MAX_DEPTH = 8;
const BYTES_PER_LINE = 16;

const toHex = (bytes: Uint8Array): string => Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join(" ");

/** @internal */
export const clip = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length)}…` : text;

/** Every plain value within `value`, by its path. It is lazy, so a large value costs only what is shown of it. */
function* leaves(value: unknown, path = "", depth = 0): Generator<[path: string, value: unknown]> {
  if (typeof value !== "object" || !value || value instanceof Uint8Array || depth === MAX_DEPTH) {
    yield [path, value];
    return;
  }
  let isEmpty = true;
  for (const [key, inner] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
    isEmpty = false;
    yield* leaves(inner, typeof key === "number" ? `${path}[${key}]` : path ? `${path}.${key}` : key, depth + 1);
  }
  if (isEmpty && path) yield [path, value];
}

/** Only decimals go: a timestamp with zeros for its last digits would mislead. */
const shorten = (value: number): number => (Math.abs(value) < 1e4 ? +value.toPrecision(5) : Math.round(value));

function show(value: unknown, isBrief: boolean): string {
  if (typeof value === "string") return JSON.stringify(clip(value, 500));
  if (typeof value === "number" && isBrief) return String(shorten(value));
  if (value instanceof Uint8Array) return `<${clip(toHex(value.subarray(0, 33)), 96)}>`;
  if (typeof value !== "object" || !value) return String(value);
  const inside = Object.keys(value).length ? "…" : "";
  return Array.isArray(value) ? `[${inside}]` : `{${inside}}`;
}

/** The typed message, or else the body if it is JSON or text, which a tap does not say. */
function decode({ read, body, size }: Entry): unknown {
  if (read) return read();
  if (body.length < size) return undefined;
  const text = new TextDecoder().decode(body);
  if (!text || /[^\P{Cc}\t\n\r]|\ufffd/u.test(text)) return undefined;
  try {
    return /^\s*[[{]/.test(text) ? JSON.parse(text) : text;
  } catch {
    return text;
  }
}

/**
 * Up to `limit` decoded fields, each as its path and its value.
 * @internal
 */
export function fieldsOf(entry: Entry, limit: number, isBrief = false): [string, string][] {
  try {
    const value = decode(entry);
    if (value === undefined) return [];
    const fields: [string, string][] = [];
    for (const [path, leaf] of leaves(value)) {
      if (fields.length === limit) return [...fields, ["", "…"]];
      fields.push([clip(path, 100), show(leaf, isBrief)]);
    }
    return fields;
  } catch (error) {
    return [["unreadable", clip(error instanceof Error ? error.message : String(error), 500)]];
  }
}

/**
 * The start of a packet's contents, on one line.
 * @internal
 */
export function summaryOf(entry: Entry): string {
  const fields = fieldsOf(entry, 6, true).map(([path, value]) => (path ? `${path}: ${value}` : value));
  return clip(fields.length ? fields.join(", ") : toHex(entry.body.subarray(0, 41)), 120);
}

/**
 * Lines of offset, bytes and ASCII.
 * @internal
 */
export function hexDump({ body, size }: Entry): string {
  const lines = [];
  for (let offset = 0; offset < Math.min(size, HEX_BYTES); offset += BYTES_PER_LINE) {
    const bytes = body.subarray(offset, offset + BYTES_PER_LINE);
    const ascii = String.fromCharCode(...bytes).replace(/[^ -~]/g, ".");
    lines.push(`${offset.toString(16).padStart(4, "0")}  ${toHex(bytes).padEnd(BYTES_PER_LINE * 3)} ${ascii}`);
  }
  if (size > HEX_BYTES) lines.push(`… and ${size - HEX_BYTES} more bytes`);
  return lines.join("\n");
}
