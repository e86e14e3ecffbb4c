// Keeps the identity of what has not changed, where it has only moved in its array or map.

/**
 * `fresh`, with each part that equals the matching part of `old` replaced by that. Both are of one schema.
 * @internal
 */
export function reuse(old: unknown, fresh: unknown): unknown {
  if (!isCompound(old) || !isCompound(fresh)) return fresh;
  if (isEqual(old, fresh)) return old;
  if (fresh instanceof Uint8Array) return fresh;
  if (Array.isArray(fresh)) return reuseElements(old as unknown[], fresh);
  if (fresh instanceof Map) {
    return new Map([...fresh].map(([key, value]) => [key, reuse((old as typeof fresh).get(key), value)]));
  }
  const olds: unknown[] = Object.values(old);
  return Object.fromEntries(Object.entries(fresh).map(([name, value], index) => [name, reuse(olds[index], value)]));
}

/** An element is looked for in its place, and where a log that slides, or one splice, would have it. */
function reuseElements(old: unknown[], fresh: unknown[]): unknown[] {
  if (!fresh.some(isCompound)) return fresh;
  const slide = (from: unknown[], to: unknown[]): number => from.findIndex((element) => isEqual(element, to[0]));
  const shifts = [0, slide(old, fresh), -slide(fresh, old), old.length - fresh.length];
  return fresh.map((element, index) => {
    const shift = shifts.find((shift) => isEqual(old[index + shift], element));
    return shift === undefined ? reuse(old[index], element) : old[index + shift];
  });
}

function isCompound(value: unknown): value is object {
  return typeof value === "object";
}

function isEqual(a: unknown, b: unknown): boolean {
  if (a === b || !isCompound(a) || !isCompound(b)) return a === b;
  const [left, right] = [partsOf(a), partsOf(b)];
  return left.length === right.length && left.every((part, index) => isEqual(part, right[index]));
}

function partsOf(value: object): unknown[] {
  if (Array.isArray(value)) return value;
  return value instanceof Map || value instanceof Uint8Array ? [...value] : Object.values(value);
}
