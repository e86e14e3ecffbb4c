// A checked declaration, in a form that any code can walk.

/** The value that each named field type holds. */
export interface Scalars {
  /** One byte, unsigned. */
  u8: number;
  /** Two bytes, unsigned. */
  u16: number;
  /** Four bytes, unsigned. */
  u32: number;
  /** Eight bytes, unsigned. */
  u64: bigint;
  /** One byte, signed. */
  i8: number;
  /** Two bytes, signed. */
  i16: number;
  /** Four bytes, signed. */
  i32: number;
  /** Eight bytes, signed. */
  i64: bigint;
  /** A four-byte float. */
  f32: number;
  /** An eight-byte float. */
  f64: number;
  /** 32 bits, unsigned, in one to five bytes. */
  varint: number;
  /** 64 bits, unsigned, in one to ten bytes. */
  varint64: bigint;
  /** 32 bits, signed, in one to five bytes. */
  zigzag: number;
  /** 64 bits, signed, in one to ten bytes. */
  zigzag64: bigint;
  /** One byte. */
  bool: boolean;
  /** In the format's string encoding. */
  string: string;
}

/** The integer in front of an array, a map or bytes, which says how many follow. */
export type Count = "u8" | "u16" | "u32" | "varint";

/** What the keys of a map can be. */
export type MapKey = "u32" | "string";

/** @internal */
export type Schema = keyof Scalars | Compound;

/** @internal */
export type Compound =
  RecordSchema | ArraySchema | MapSchema | BytesSchema | OptionalSchema | EnumSchema | LimitedSchema | RoundedSchema;

/** @internal */
export interface RecordSchema {
  readonly kind: "record";
  readonly members: readonly Member[];
  /** An object with every name. A value starts as a copy of it, and so has its final shape at once. */
  readonly blank: Readonly<Record<string, false>>;
}

/** @internal */
export interface Member {
  readonly name: string;
  readonly schema: Schema;
}

/** @internal */
export interface ArraySchema {
  readonly kind: "array";
  readonly count: Count;
  readonly element: Schema;
}

/** @internal */
export interface MapSchema {
  readonly kind: "map";
  readonly count: Count;
  readonly key: MapKey;
  readonly value: Schema;
}

/**
 * Bounds a number, or the size of anything else. On the wire it is its `value`.
 * @internal
 */
export interface LimitedSchema {
  readonly kind: "limited";
  readonly min: number;
  readonly max: number;
  readonly value: Schema;
}

/**
 * A number that travels as a whole count of steps. It brings its arithmetic, which a client with no rooms never needs.
 * @internal
 */
export interface RoundedSchema {
  readonly kind: "fixed" | "angle";
  /** A step's size, or an angle's bits. */
  readonly precision: number;
  toSteps(value: unknown): number;
  fromSteps(steps: number): number;
}

interface BytesSchema {
  readonly kind: "bytes";
  readonly count: Count;
}

interface OptionalSchema {
  readonly kind: "optional";
  readonly value: Schema;
}

interface EnumSchema {
  readonly kind: "enum";
  readonly names: readonly string[];
}
