import type { Member, Schema } from "../../codec/schema.ts";
import { isNumber } from "../../protocol/state.ts";
import { isSame, type Snapshot } from "./snapshot.ts";

/** A record's member, and its index there. */
type Column = Member & { readonly index: number };

/**
 * The snapshots of a table's entries. Records are also laid out flat, numbers apart: a pass over thousands of small
 * arrays would spend its time waiting for memory.
 * @internal
 */
export class Rows {
  readonly #schema: Schema;
  readonly #numberColumns: Column[];
  readonly #otherColumns: Column[];
  readonly #snapshots: Snapshot[] = [];
  readonly #numbers: number[] = [];
  readonly #others: Snapshot[] = [];
  readonly #free: number[] = [];

  constructor(schema: Schema) {
    const members = typeof schema !== "string" && schema.kind === "record" ? schema.members : [];
    const columns = members.map((member, index) => ({ ...member, index }));
    this.#schema = schema;
    this.#numberColumns = columns.filter((column) => isNumber(column.schema));
    this.#otherColumns = columns.filter((column) => !isNumber(column.schema));
  }

  /** An empty row, which must be set before the next is taken. */
  take(): number {
    return this.#free.pop() ?? this.#snapshots.length;
  }

  release(row: number): void {
    const width = this.#otherColumns.length;
    this.#snapshots[row] = undefined;
    this.#others.fill(undefined, row * width, (row + 1) * width);
    this.#free.push(row);
  }

  get(row: number): Snapshot {
    return this.#snapshots[row];
  }

  set(row: number, snapshot: Snapshot): void {
    const [numbers, others, fields] = [this.#numberColumns, this.#otherColumns, snapshot as Snapshot[]];
    this.#snapshots[row] = snapshot;
    numbers.forEach(({ index }, i) => (this.#numbers[row * numbers.length + i] = fields[index] as number));
    others.forEach(({ index }, i) => (this.#others[row * others.length + i] = fields[index]));
  }

  isSame(row: number, value: unknown): boolean {
    const numbers = this.#numberColumns;
    const others = this.#otherColumns;
    if (numbers.length === 0) return isSame(this.#schema, this.#snapshots[row], value);
    if (typeof value !== "object" || value === null) return false;
    const record = value as Record<string, unknown>;
    for (let i = 0; i < numbers.length; i++) {
      if (record[(numbers[i] as Column).name] !== this.#numbers[row * numbers.length + i]) return false;
    }
    for (let i = 0; i < others.length; i++) {
      const { name, schema } = others[i] as Column;
      if (!isSame(schema, this.#others[row * others.length + i], record[name])) return false;
    }
    return true;
  }
}
