// A packet's contents as plain text, of bounded length.
import { clip, toHex } from "./fields.ts";
import { HEX_BYTES, type Entry } from "./packet-log.ts";

const BYTES_PER_LINE = 16;

/** Only decimals go: a timestamp with zeros for its last digits would mislead. */
const shorten = (value: number): number => (Math.abs(value) < 1e4 ? +value.toPrecision(5) : Math.round(value));

/**
 * The start of a packet's contents, on one line.
 * @internal
 */
export function summaryOf(entry: Entry): string {
  const fields = entry.contents(6).map(([path, value]) => {
    const brief = typeof value === "number" ? shorten(value) : value;
    return path ? `${path}: ${brief}` : brief;
  });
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
