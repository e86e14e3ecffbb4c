import { isMap } from "node:util/types";
import { checkLimit } from "../../codec/limit.ts";
import type { Table } from "../../protocol/state.ts";
import { Rows } from "./rows.ts";
import type { Snapshot } from "./snapshot.ts";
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
  /** The keys whose next change is a teleport, and those for which the last update's was one. */
  readonly marked = new Set<unknown>();
  teleported = new Set<unknown>();
  readonly #table: Table;
  readonly #hasPositions: boolean;
  readonly #rows: Rows;
  /** For each key. */
  readonly #rowNumbers: number[] = [];
  #follower: ((key: unknown, snapshot: Snapshot) => void) | undefined;

  constructor(table: Table, hasPositions: boolean) {
    this.#table = table;
    this.#hasPositions = hasPositions;
    this.#rows = new Rows(table.value);
  }

  /** Tells `follower` of each entry, now and whenever it changes. One that is removed has no snapshot. */
  follow(follower: (key: unknown, snapshot: Snapshot) => void): void {
    this.#follower = follower;
    this.keys.forEach((key, index) => follower(key, this.#rows.get(this.#rowNumbers[index] as number)));
  }

  /** Writes the table's changes, and returns whether there are any. */
  track(member: unknown, tape: Tape): boolean {
    const entries = this.#entriesOf(member);
    const { removed, changed, added } = this.#compare(entries);
    const teleported = this.marked.size > 0 ? [...changed, ...added].filter(([, key]) => this.marked.delete(key)) : [];
    this.teleported = new Set(teleported.map(([, key]) => key));
    for (const key of this.marked) if (!entries.has(key)) this.marked.delete(key);
    tape.numbers.push(removed.length);
    for (const index of removed) tape.numbers.push(index);
    tape.numbers.push(changed.length);
    for (const entry of changed) this.#write(tape, entry, false);
    tape.numbers.push(added.length);
    for (const entry of added) this.#write(tape, entry, true);
    tape.numbers.push(teleported.length);
    for (const [index] of teleported) tape.numbers.push(index);
    return removed.length + changed.length + added.length > 0;
  }

  #entriesOf(member: unknown): ReadonlyMap<unknown, unknown> {
    const { key, limit } = this.#table;
    if (!key) return new Map([[0, member]]);
    if (!isMap(member)) expected("a Map", member);
    return limit ? checkLimit(limit, member) : member;
  }

  /**
   * Walks the map and the known keys side by side, with no lookup, and closes the gaps in those. An entry that has moved
   * in the order goes and is added again.
   */
  #compare(entries: ReadonlyMap<unknown, unknown>): { removed: number[]; changed: Entry[]; added: Entry[] } {
    const [keys, rowNumbers, rows] = [this.keys, this.#rowNumbers, this.#rows];
    const [removed, changed, added]: [number[], Entry[], Entry[]] = [[], [], []];
    let [next, kept] = [0, 0];
    const removeNext = (): void => {
      rows.release(rowNumbers[next] as number);
      this.#follower?.(keys[next], undefined);
      removed.push(next++);
    };
    entries.forEach((value, key) => {
      while (next < keys.length && keys[next] !== key) removeNext();
      if (next === keys.length) return void added.push([kept + added.length, key, value]);
      const row = rowNumbers[next++] as number;
      keys[kept] = key;
      rowNumbers[kept] = row;
      if (!rows.isSame(row, value)) changed.push([kept, key, value]);
      kept++;
    });
    while (next < keys.length) removeNext();
    keys.length = rowNumbers.length = kept;
    return { removed, changed, added };
  }

  #write(tape: Tape, [index, key, value]: Entry, isNew: boolean): void {
    const table = this.#table;
    try {
      tape.numbers.push(index);
      if (isNew) tape.writeKey(table.key ?? "u32", key);
      this.keys[index] = key;
      const row = (this.#rowNumbers[index] ??= this.#rows.take());
      this.#rows.set(row, tape.write(table.value, value, this.#rows.get(row)));
      this.#follower?.(key, this.#rows.get(row));
      if (this.#hasPositions) tape.numbers.push((value as Point).x, (value as Point).y);
    } catch (error) {
      throw table.key ? faultAtKey(key, error) : error;
    }
  }
}
