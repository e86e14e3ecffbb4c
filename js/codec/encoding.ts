import { fail } from "./error.ts";

/** @internal */
export const STRINGS = ["u16", "u32", "dotnet", "java"] as const;

/**
 * How a string with a count in front lies in a body: UTF-8 after a 16-bit count, a 32-bit count or .NET's 7-bit
 * count, or Java's modified UTF-8 after a 16-bit count.
 */
export type Strings = "u16" | "u32" | "dotnet" | "java";

/** How values become bytes. The defaults are those of the `"short"` format. */
export interface EncodingOptions {
  /** The byte order of numbers, and of strings' counts: `"big"` by default. */
  endian?: "big" | "little";
  /** How strings are counted and encoded: `"u16"` by default. */
  strings?: Strings;
}

/** @internal */
export interface Encoding {
  readonly little: boolean;
  readonly strings: Strings;
}

const DEFAULT_ENCODING: Encoding = { little: false, strings: "u16" };

/** @internal */
export function toEncoding(options: EncodingOptions | undefined): Encoding {
  if (options === undefined) return DEFAULT_ENCODING;
  // Egret's constructor takes bytes here, and an ArrayBuffer would pass for empty options.
  if (tagOf(options) !== "[object Object]") fail("BAD_OPTION", "a cursor's options must be { endian, strings }");
  const { endian = "big", strings = "u16", ...rest } = options;
  for (const name in rest) fail("BAD_OPTION", `unknown name "${name}" in a cursor's options`);
  if (!["big", "little"].includes(endian)) fail("BAD_OPTION", 'endian must be "big" or "little"');
  if (!STRINGS.includes(strings)) fail("BAD_OPTION", `strings must be one of: ${STRINGS.join(" ")}`);
  return { little: endian === "little", strings };
}

/** Bytes in any of the forms that web APIs hand out. */
export type Bytes = ArrayBufferView | ArrayBuffer;

/**
 * A view of the same memory, or `undefined` for what is no bytes.
 * @internal
 */
export function asBytes(value: unknown): Uint8Array | undefined {
  if (value instanceof Uint8Array && value.length > 0) return value;
  const view = ArrayBuffer.isView(value) ? value : undefined;
  const buffer = (view?.buffer ?? value) as ArrayBuffer & { detached?: boolean };
  // A buffer is detached when it is transferred, or is the memory of an engine that has grown.
  if (!(view ?? tagOf(value) === "[object ArrayBuffer]") || buffer.detached) return undefined;
  return new Uint8Array(buffer, view?.byteOffset, view?.byteLength);
}

/**
 * Such as `[object Map]`. Unlike `instanceof`, it knows the values of another realm: an iframe's, or a test runner's.
 * @internal
 */
export function tagOf(value: unknown): string {
  return Object.prototype.toString.call(value);
}

/** @internal */
export function checkInteger(value: number, min: number, max: number, what: string): number {
  return Number.isInteger(value) && value >= min && value <= max ? value : refuseInteger(value, min, max, what);
}

// Apart from `checkInteger`, so that the engine finds that one small enough to inline.
function refuseInteger(value: number, min: number, max: number, what: string): never {
  if (typeof value !== "number") fail("BAD_ARGUMENT", `${what} must be a number, not ${typeof value}`);
  fail("OUT_OF_RANGE", `${what} must be an integer from ${min} to ${max}, not ${value}`);
}
