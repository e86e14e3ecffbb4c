import { fail } from "../codec/error.ts";
import { Reader } from "../codec/reader.ts";
import { decodeMeta, encodeMeta } from "../protocol/meta.ts";
import { ENCODING, type Wire } from "../protocol/wire.ts";
import { newWriter, toBase64 } from "./commands.ts";
import { fromBase64, type Entries } from "./events.ts";

/**
 * A room's meta. A change is checked where the game makes it.
 * @internal
 */
export class Meta {
  /** What the game reads and assigns to. */
  readonly view: object;
  entries: Entries = [];
  readonly #wire: Wire;
  readonly #onChange: () => void;
  readonly #values: Record<string, unknown> = {};

  constructor(wire: Wire, onChange: () => void) {
    this.#wire = wire;
    this.#onChange = onChange;
    const set = (_: object, name: string | symbol, value?: unknown): boolean => {
      this.replace({ ...this.#values, [name]: value });
      return true;
    };
    this.view = new Proxy(this.#values, { set, deleteProperty: set });
  }

  replace(values: unknown): void {
    this.load(encodeMeta(this.#wire, values, newWriter()).map(([place, value]) => [place, toBase64(value)]));
    this.#onChange();
  }

  /** Sets the members that are still declared and fit, and tells `misfit` of the others. */
  restore(saved: object, misfit: (name: string, error: unknown) => void): void {
    for (const [name, value] of Object.entries(saved as Record<string, unknown>)) {
      try {
        if (this.#wire.meta.some((member) => member.name === name)) this.replace({ ...this.#values, [name]: value });
      } catch (error) {
        misfit(name, error);
      }
    }
  }

  /** The game gets copies, which are frozen since a change within one would not reach the lobby. */
  load(entries: Entries): void {
    const encoded = entries.map(([place, value]): [number, Uint8Array] => [place, fromBase64(value)]);
    const values = decodeMeta(this.#wire, encoded, (bytes) => new Reader(bytes, ENCODING));
    for (const name of Object.keys(this.#values)) Reflect.deleteProperty(this.#values, name);
    Object.assign(this.#values, freeze(values));
    this.entries = entries;
  }

  matches(filter: Entries): boolean {
    return filter.every(([place, value]) => this.entries.some((own) => own[0] === place && own[1] === value));
  }
}

function freeze<T>(value: T): T {
  if (typeof value !== "object" || value === null || ArrayBuffer.isView(value)) return value;
  if (value instanceof Map) {
    const refuse = { value: () => fail("BAD_ARGUMENT", "assign a new Map to this member of meta") };
    Object.defineProperties(value, { set: refuse, delete: refuse, clear: refuse }).forEach(freeze);
  }
  Object.values(value).forEach(freeze);
  return Object.freeze(value);
}
