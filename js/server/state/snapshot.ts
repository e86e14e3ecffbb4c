// A private copy of a value, against which the game's own objects are compared.
import { isMap } from "node:util/types";
import { asBytes } from "../../codec/encoding.ts";
import type { Member, Schema } from "../../codec/schema.ts";

/**
 * A primitive is itself, and bytes are a copy. A record, an array and a map are arrays, a map's with its keys and values
 * in turn. What is absent is `undefined`.
 * @internal
 */
export type Snapshot = unknown;

/**
 * It runs over all the state for each update, and so checks nothing: a value of the wrong type simply differs.
 * @internal
 */
export function isSame(schema: Schema, snapshot: Snapshot, value: unknown): boolean {
  if (typeof schema === "string") return snapshot === value;
  const list = snapshot as Snapshot[];
  switch (schema.kind) {
    case "record":
      return typeof value === "object" && value !== null && isSameRecord(schema.members, list, value);
    case "array":
      return Array.isArray(value) && isSameArray(schema.element, list, value);
    case "map":
      return isMap(value) && isSameMap(schema.value, list, value);
    case "bytes":
      return isSameBytes(snapshot as Buffer, asBytes(value));
    case "optional":
      return snapshot === undefined ? value == null : value != null && isSame(schema.value, snapshot, value);
    case "limited":
      return isSame(schema.value, snapshot, value);
    default:
      return snapshot === value;
  }
}

function isSameRecord(members: readonly Member[], snapshot: Snapshot[], record: object): boolean {
  for (let i = 0; i < members.length; i++) {
    const { name, schema } = members[i] as Member;
    const value = (record as Record<string, unknown>)[name];
    if (!isSame(schema, snapshot[i], value)) return false;
  }
  return true;
}

function isSameArray(element: Schema, snapshot: Snapshot[], array: unknown[]): boolean {
  return (
    array.length === snapshot.length && snapshot.every((old, i) => old === array[i] || isSame(element, old, array[i]))
  );
}

function isSameMap(schema: Schema, snapshot: Snapshot[], map: Map<unknown, unknown>): boolean {
  if (map.size * 2 !== snapshot.length) return false;
  let i = 0;
  for (const [key, value] of map) if (key !== snapshot[i++] || !isSame(schema, snapshot[i++], value)) return false;
  return true;
}

function isSameBytes(snapshot: Buffer, bytes: Uint8Array | undefined): boolean {
  return bytes !== undefined && snapshot.equals(bytes);
}

/**
 * The value of a snapshot, as new objects.
 * @internal
 */
export function restore(schema: Schema, snapshot: Snapshot): unknown {
  if (typeof schema === "string" || snapshot === undefined) return snapshot;
  const list = snapshot as Snapshot[];
  switch (schema.kind) {
    case "record": {
      const record: Record<string, unknown> = { ...schema.blank };
      schema.members.forEach(({ name, schema }, index) => (record[name] = restore(schema, list[index])));
      return record;
    }
    case "array":
      return list.map((element) => restore(schema.element, element));
    case "map":
      return new Map(
        Array.from({ length: list.length / 2 }, (_, i) => [list[2 * i], restore(schema.value, list[2 * i + 1])]),
      );
    case "bytes":
      return new Uint8Array(snapshot as Buffer);
    case "optional":
    case "limited":
      return restore(schema.value, snapshot);
    default:
      return snapshot;
  }
}
