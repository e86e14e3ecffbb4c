import { fail } from "./error.ts";

const encoder = /* @__PURE__ */ new TextEncoder();
const decoder = /* @__PURE__ */ new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

/** @internal */
export function encodeText(text: string): Uint8Array {
  if (typeof text !== "string") fail("BAD_ARGUMENT", `expected a string, not ${typeof text}`);
  // TextEncoder would put U+FFFD in its place without a word.
  if (/\p{Cs}/u.test(text)) fail("BAD_STRING", "the string holds half of a surrogate pair");
  return encoder.encode(text);
}

/** @internal */
export function decodeText(bytes: Uint8Array): string {
  try {
    return decoder.decode(bytes);
  } catch {
    fail("BAD_STRING", `a string of ${bytes.length} bytes is not UTF-8`);
  }
}
