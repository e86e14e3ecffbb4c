// Finds what a save would lose. V8 refuses a function, but quietly strips an instance of its class.
import { isProxy } from "node:util/types";
import { describe } from "../../codec/error.ts";

/** By name, since a test runner may have made them in another realm. */
const WHOLE = new Set(
  `Date RegExp ArrayBuffer DataView Buffer Int8Array Uint8Array Uint8ClampedArray Int16Array Uint16Array Int32Array
  Uint32Array Float32Array Float64Array BigInt64Array BigUint64Array`.split(/\s+/),
);

/**
 * The path within `value` of the first thing that is not plain data, and what that is. Looking for a Proxy is slow.
 * @internal
 */
export function findUnsavable(value: unknown, findsProxies: boolean): string | undefined {
  const [seen, buffers] = [new Set<object>(), new Set<object>()];
  const visit = (value: unknown): string | undefined => {
    if (typeof value === "function" || typeof value === "symbol") return ` is a ${typeof value}`;
    if (typeof value !== "object" || value === null || seen.size === seen.add(value).size) return undefined;
    if (findsProxies && isProxy(value)) return " is a Proxy";
    const prototype = Object.getPrototypeOf(value) as object | null;
    const name = prototype === Object.prototype || !prototype ? "Object" : prototype.constructor.name;
    if (name === "Object") return visitMembers(value as Record<string, unknown>);
    if (name === "Array" || name === "Set" || name === "Map") return visitEntries(value as Map<unknown, unknown>);
    if (!WHOLE.has(name)) return ` is an instance of ${name || "a class"}`;
    // Each comes back with a buffer of its own. Small Buffers share one only by chance.
    const buffer = ArrayBuffer.isView(value) && name !== "Buffer" ? value.buffer : value;
    return buffers.size === buffers.add(buffer).size ? " is one of several views of a buffer" : undefined;
  };
  const visitMembers = (record: Record<string, unknown>): string | undefined => {
    for (const name in record) {
      const found = visit(record[name]);
      if (found) return `.${name}${found}`;
    }
    return undefined;
  };
  const visitEntries = (entries: Map<unknown, unknown>): string | undefined => {
    let found: string | undefined;
    entries.forEach((value, key) => {
      const within = found ? undefined : (visit(key) ?? visit(value));
      if (within) found = `[${typeof key === "string" ? JSON.stringify(key) : describe(key)}]${within}`;
    });
    return found;
  };
  return visit(value);
}
