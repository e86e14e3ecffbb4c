// Between text and its bytes. The twin of crates/proto/src/bytes/strings.rs.
import { fail } from "./error.ts";

// Made on first use, so that a runtime without them can import the package and add them afterwards.
let encoder: TextEncoder | undefined;
let decoder: TextDecoder | undefined;

/** @internal */
export function checkText(text: string): string {
  if (typeof text !== "string") fail("BAD_ARGUMENT", `expected a string, not ${typeof text}`);
  // TextEncoder would put U+FFFD in its place without a word.
  if (/\p{Cs}/u.test(text)) fail("BAD_STRING", "the string holds half of a surrogate pair");
  return text;
}

/** @internal */
export function encodeText(text: string): Uint8Array {
  encoder ??= new TextEncoder();
  return encoder.encode(checkText(text));
}

/** @internal */
export function decodeText(bytes: Uint8Array): string {
  decoder ??= new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });
  try {
    return decoder.decode(bytes);
  } catch {
    fail("BAD_STRING", `a string of ${bytes.length} bytes is not UTF-8`);
  }
}

/**
 * Java's modified UTF-8: each UTF-16 unit stands alone, and NUL takes two bytes.
 * @internal
 */
export function encodeJava(text: string): Uint8Array {
  checkText(text);
  const bytes = [];
  const tail = (bits: number): number => 0x80 | (bits & 0x3f);
  for (let i = 0; i < text.length; i++) {
    const unit = text.charCodeAt(i);
    if (unit && unit < 0x80) bytes.push(unit);
    else if (unit < 0x800) bytes.push(0xc0 | (unit >> 6), tail(unit));
    else bytes.push(0xe0 | (unit >> 12), tail(unit >> 6), tail(unit));
  }
  return new Uint8Array(bytes);
}

/** @internal */
export function decodeJava(bytes: Uint8Array): string {
  const invalid = (): never => fail("BAD_STRING", `a string of ${bytes.length} bytes is not Java's modified UTF-8`);
  let at = 0;
  const tail = (): number => {
    const byte = bytes[at++] ?? 0;
    return byte >> 6 === 0b10 ? byte & 0x3f : invalid();
  };
  let text = "";
  while (at < bytes.length) {
    const lead = bytes[at++] as number;
    if (lead < 0x80) text += String.fromCharCode(lead);
    else if (lead >> 5 === 0b110) text += String.fromCharCode(((lead & 0x1f) << 6) | tail());
    else if (lead >> 4 === 0b1110) text += String.fromCharCode(((lead & 0x0f) << 12) | (tail() << 6) | tail());
    else invalid();
  }
  return checkText(text);
}
