// The types that follow from a protocol.
import type { Fields, Infer } from "../codec/fields.ts";
import type { Declaration, Protocol } from "./protocol.ts";

/** What a part that is not declared holds. */
// eslint-disable-next-line @typescript-eslint/no-generated-empty-object-type -- it has no members
type Nothing = Record<never, never>;

/** One part of a protocol's declaration. */
type Part<P extends Protocol, Name extends keyof Declaration> =
  P["declaration"] extends Record<Name, infer Declared> ? Declared : Nothing;

/** What a new room is made with. */
export type OptionsOf<P extends Protocol> = Infer<Part<P, "options">>;

/** What a player joins with. */
export type JoinOf<P extends Protocol> = Infer<Part<P, "join">>;

/** What a room says of itself. A member is absent until the room has set it. */
export type MetaOf<P extends Protocol> = Partial<Infer<Part<P, "meta">>>;

/** The declared members of a room's state. */
export type StateOf<P extends Protocol> = Infer<Part<P, "state">>;

/** What a player's controls say in one step. */
export type InputOf<P extends Protocol> = Infer<Part<P, "input">>;

/** The names of the state's maps. */
export type MapName<P extends Protocol> = {
  [Name in keyof StateOf<P>]-?: StateOf<P>[Name] extends ReadonlyMap<unknown, unknown> ? Name : never;
}[keyof StateOf<P>];

/** The keys of such a map. */
export type KeyOf<P extends Protocol, Name extends keyof StateOf<P>> =
  StateOf<P>[Name] extends Map<infer Key, unknown> ? Key : never;

/** The values of such a map. */
export type EntryOf<P extends Protocol, Name extends keyof StateOf<P>> =
  StateOf<P>[Name] extends Map<unknown, infer Value> ? Value : never;

/** A room's state as a page has it. */
export type StateView<P extends Protocol> = Frozen<StateOf<P>>;

/** Read-only at every depth. */
export type Frozen<T> =
  T extends Map<infer Key, infer Value>
    ? ReadonlyMap<Key, Frozen<Value>>
    : T extends Uint8Array | string | number | bigint | boolean | undefined
      ? T
      : { readonly [Key in keyof T]: Frozen<T[Key]> };

/** The value of each message. */
type Values<M> = { [Name in keyof M & string]: Infer<M[Name]> };

/** The values that a player sends, by their messages' names. */
export type ToRoom<P extends Protocol> = Values<Part<P, "toRoom">>;

/** The values that a room sends, by their messages' names. */
export type ToPlayer<P extends Protocol> = Values<Part<P, "toPlayer">>;

/** What answers a request: nothing, if no reply is declared. */
export type ReplyTo<P extends Protocol, Name extends string> =
  // eslint-disable-next-line @typescript-eslint/no-invalid-void-type -- such a handler may return anything
  Part<P, "replies"> extends Record<Name, infer Reply extends Fields> ? Infer<Reply> : void;

/** A value as an argument, which may be left out if all its fields may be, and then the arguments after it. */
export type Given<Value, Rest extends unknown[] = []> = Nothing extends Value
  ? [value?: [keyof Value] extends [never] ? Record<string, never> : Value, ...rest: Rest]
  : [value: Value, ...rest: Rest];

/** The `options` of a call that may make a room. They may be left out if all their fields may be. */
export type WithOptions<P extends Protocol> =
  Nothing extends OptionsOf<P>
    ? {
        /** What a new room is made with. */
        options?: OptionsOf<P>;
      }
    : {
        /** What a new room is made with. */
        options: OptionsOf<P>;
      };
