import { fail } from "../../codec/error.ts";
import type { Table } from "../../protocol/state.ts";
import { reuse } from "./reuse.ts";
import type { Tape } from "./tape.ts";

interface Entry {
  readonly key: unknown;
  value: unknown;
}

/**
 * One member of a page's state.
 * @internal
 */
export class Member {
  readonly table: Table;
  /** Is replaced when it changes. */
  value: unknown;
  /** What its updates have taken so far. */
  bytes = 0;
  /** The keys that the last update teleported. */
  teleported: unknown[] = [];
  #entries: Entry[] = [];

  constructor(table: Table) {
    this.table = table;
    this.value = table.key && new Map();
  }

  /** Reads the table's changes. */
  apply(tape: Tape, isFirst: boolean): void {
    if (isFirst) this.#entries = [];
    const changes = this.#remove(tape) + this.#change(tape) + this.#add(tape);
    this.teleported = Array.from({ length: tape.number() }, () => this.#entries[tape.number()]?.key);
    if (changes === 0 && !isFirst) return;
    const map = new Map<unknown, unknown>();
    for (const { key, value } of this.#entries) map.set(key, value);
    if (map.size < this.#entries.length) fail("BAD_MESSAGE", `the state's ${this.table.name} has a key twice`);
    if (!this.table.key) this.value = map.get(0);
    else this.value = isFirst ? reuse(this.value, map) : map;
  }

  #remove(tape: Tape): number {
    const removed = new Set(Array.from({ length: tape.number() }, () => tape.number()));
    if (removed.size > 0) this.#entries = this.#entries.filter((_, index) => !removed.has(index));
    return removed.size;
  }

  #change(tape: Tape): number {
    const count = tape.number();
    for (let i = 0; i < count; i++) {
      const entry = this.#entries[tape.number()] as Entry;
      entry.value = tape.read(this.table.value, entry.value);
    }
    return count;
  }

  #add(tape: Tape): number {
    const count = tape.number();
    if (count === 0) return 0;
    const [{ table }, kept, entries] = [this, this.#entries, [] as Entry[]];
    const last = table.key ? (this.value as Map<unknown, unknown>) : new Map([[0, this.value]]);
    for (let i = 0; i < count; i++) {
      for (const index = tape.number(); entries.length < index;) entries.push(kept[entries.length - i] as Entry);
      const [key, value] = [tape.read(table.key ?? "u32", undefined), tape.read(table.value, undefined)];
      // One that has moved in the order comes as new.
      entries.push({ key, value: reuse(last.get(key), value) });
    }
    this.#entries = entries.concat(kept.slice(entries.length - count));
    return count;
  }
}
