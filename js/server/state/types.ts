// The type of a room's state, from its protocol and from what `create` gives.
import type { Protocol } from "../../protocol/protocol.ts";
import type { StateOf } from "../../protocol/values.ts";

/** What `create` must give. */
export type Creatable<P extends Protocol> = [keyof StateOf<P>] extends [never] ? unknown : Widened<StateOf<P>>;

/** With any string for an enum, since the compiler widens the literals in a result whose type it infers. */
type Widened<T> = T extends string
  ? string
  : T extends Map<infer Key, infer Value>
    ? Map<Key, Widened<Value>>
    : T extends Leaf
      ? T
      : { [Key in keyof T]: Widened<T[Key]> };

/** A value with nothing declared inside it. */
type Leaf = string | number | bigint | boolean | undefined | Uint8Array;

/** The declared members with their declared types, and the others as `create` made them. */
export type WholeState<P extends Protocol, Made> = [keyof StateOf<P>] extends [never] ? Made : Merged<StateOf<P>, Made>;

/** `Declared`, with the fields that `Made` has besides, at any depth. An untyped empty collection adds none. */
type Merged<Declared, Made> = 0 extends 1 & Made
  ? Declared
  : [NonNullable<Made>] extends [never]
    ? Declared
    : Declared extends Leaf
      ? Declared
      : [Declared, NonNullable<Made>] extends [Map<infer Key, infer Value>, Map<unknown, infer Given>]
        ? Map<Key, Merged<Value, Given>>
        : [Declared, NonNullable<Made>] extends [(infer Element)[], (infer Given)[]]
          ? Merged<Element, Given>[]
          : MergedRecord<Declared, NonNullable<Made>>;

/** The same for a record. */
type MergedRecord<Declared, Made> = Omit<Made, keyof Declared> & {
  [Name in keyof Declared]: Name extends keyof Made ? Merged<Declared[Name], Made[Name]> : Declared[Name];
};
