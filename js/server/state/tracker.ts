import { isMap } from "node:util/types";
import { checkLimit } from "../../codec/limit.ts";
import type { Table } from "../../protocol/state.ts";
import { isSame, type Snapshot } from "./snapshot.ts";
import { expected, faultAtKey, type Tape } from "./tape.ts";
import type { Point } from "./visibility.ts";

/** An index, a key and a value. */
type Entry = [index: number, key: unknown, value: unknown];

/**
 * Finds what has changed in one member of the state, by comparing it with a snapshot.
 * @internal
 */
export class Tracker {
  /** In the order that the addon has them. */
  readonly keys: unknown[] = [];
  readonly #table: Table;
  readonly #hasPositions: boolean;
  readonly #snapshots: Snapshot[] = [];

  constructor(table: Table, hasPositions: boolean) {
    this.#table = table;
    this.#hasPositions = hasPositions;
  }

  /** Writes the table's changes, and returns whether there are any. */
  track(member: unknown, tape: Tape): boolean {
    const { removed, changed, added } = this.#compare(this.#entriesOf(member));
    tape.numbers.push(removed.length);
    for (const index of removed) tape.numbers.push(index);
    tape.numbers.push(changed.length);
    for (const entry of changed) this.#write(tape, entry, false);
    tape.numbers.push(added.length);
    for (const entry of added) this.#write(tape, entry, true);
    return removed.length + changed.length + added.length > 0;
  }

  #entriesOf(member: unknown): ReadonlyMap<unknown, unknown> {
    const { key, limit } = this.#table;
    if (!key) return new Map([[0, member]]);
    if (!isMap(member)) expected("a Map", member);
    return limit ? checkLimit(limit, member) : member;
  }

  /**
   * Walks the map and the snapshots side by side, with no lookup, and closes the gaps in those. An entry that has moved
   * in the order goes and is added again.
   */
  #compare(entries: ReadonlyMap<unknown, unknown>): { removed: number[]; changed: Entry[]; added: Entry[] } {
    const [keys, snapshots, schema] = [this.keys, this.#snapshots, this.#table.value];
    const [removed, changed, added]: [number[], Entry[], Entry[]] = [[], [], []];
    let [next, kept] = [0, 0];
    entries.forEach((value, key) => {
      while (next < keys.length && keys[next] !== key) removed.push(next++);
      if (next === keys.length) return void added.push([kept + added.length, key, value]);
      const snapshot = snapshots[next++];
      if (removed.length > 0) {
        keys[kept] = key;
        snapshots[kept] = snapshot;
      }
      if (!isSame(schema, snapshot, value)) changed.push([kept, key, value]);
      kept++;
    });
    while (next < keys.length) removed.push(next++);
    keys.length = snapshots.length = kept;
    return { removed, changed, added };
  }

  #write(tape: Tape, [index, key, value]: Entry, isNew: boolean): void {
    const table = this.#table;
    try {
      tape.numbers.push(index);
      if (isNew) tape.writeKey(table.key ?? "u32", key);
      this.keys[index] = key;
      this.#snapshots[index] = tape.write(table.value, value, this.#snapshots[index]);
      if (this.#hasPositions) tape.numbers.push((value as Point).x, (value as Point).y);
    } catch (error) {
      throw table.key ? faultAtKey(key, error) : error;
    }
  }
}
