import { expectObject, makeError } from "./error.ts";

/** Every {@link FieldKind}. */
const KINDS = ["linear", "radians", "degrees", "discrete"] as const;

/** How a field gets from one value to the next: in a line, as an angle by the short way, or at once. */
export type FieldKind = (typeof KINDS)[number];

/** An entity's numbers, by name. */
export type State<Name extends string> = Record<Name, number>;

/**
 * Turns named fields into the arrays that the wasm works on, and back.
 * @internal
 */
export class Layout<Name extends string> {
  readonly names: Name[];
  readonly kinds: Uint8Array;

  constructor(fields: Record<Name, FieldKind>) {
    expectObject(fields, "BAD_OPTION", "fields");
    this.names = Object.keys(fields) as Name[];
    this.kinds = Uint8Array.from(this.names, (name) => KINDS.indexOf(fields[name]));
  }

  pack(state: State<Name>): Float64Array {
    expectObject(state, "BAD_ARGUMENT", "a state");
    const values = new Float64Array(this.names.length);
    this.names.forEach((name, index) => {
      if (!Number.isFinite(state[name])) throw makeError("BAD_ARGUMENT", `the field "${name}" must be a finite number`);
      values[index] = state[name];
    });
    return values;
  }

  unpack(values: Float64Array, entity = 0): State<Name> {
    const state = {} as State<Name>;
    let index = entity * this.names.length;
    for (const name of this.names) state[name] = values[index++] as number;
    return state;
  }
}
