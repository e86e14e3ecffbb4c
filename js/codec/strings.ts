// The twin of crates/proto/src/bytes/strings.rs.
import { checkInteger, type Strings } from "./encoding.ts";
import { fail } from "./error.ts";
import type { Reader } from "./reader.ts";
import type { Writer } from "./writer.ts";

const encoder = /* @__PURE__ */ new TextEncoder();
const decoder = /* @__PURE__ */ new TextDecoder("utf-8", { fatal: true, ignoreBOM: true });

function checkText(text: string): string {
  if (typeof text !== "string") fail("BAD_ARGUMENT", `expected a string, not ${typeof text}`);
  // TextEncoder would put U+FFFD in its place without a word.
  if (/\p{Cs}/u.test(text)) fail("BAD_STRING", "the string holds half of a surrogate pair");
  return text;
}

/** @internal */
export function encodeText(text: string): Uint8Array {
  return encoder.encode(checkText(text));
}

/** @internal */
export function decodeText(bytes: Uint8Array): string {
  try {
    return decoder.decode(bytes);
  } catch {
    fail("BAD_STRING", `a string of ${bytes.length} bytes is not UTF-8`);
  }
}

/** @internal */
export function readString(reader: Reader, strings: Strings): string {
  if (strings === "dotnet") return reader.readUTFBytes(readSevenBit(reader));
  const count = strings === "u32" ? reader.readUnsignedInt() : reader.readUnsignedShort();
  return strings === "java" ? decodeJava(reader.readBytes(count)) : reader.readUTFBytes(count);
}

/** @internal */
export function writeString(writer: Writer, strings: Strings, text: string): void {
  const bytes = strings === "java" ? encodeJava(text) : encodeText(text);
  let count = bytes.length;
  if (strings === "dotnet") {
    for (; count >= 0x80; count >>= 7) writer.writeByte((count & 0x7f) | 0x80);
    writer.writeByte(count);
  } else if (strings === "u32") writer.writeInt(count);
  else writer.writeShort(checkInteger(count, 0, 0xffff, "a string's byte count"));
  writer.writeBytes(bytes);
}

function readSevenBit(reader: Reader): number {
  for (let count = 0, shift = 0; shift <= 28; shift += 7) {
    const byte = reader.readUnsignedByte();
    count += (byte & 0x7f) * 2 ** shift;
    if (byte < 0x80) return count;
  }
  fail("BAD_STRING", "a string's 7-bit count runs past five bytes");
}

/** Each UTF-16 unit stands alone, and NUL takes two bytes. */
function encodeJava(text: string): Uint8Array {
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

function decodeJava(bytes: Uint8Array): string {
  const invalid = (): never => fail("BAD_STRING", `a string of ${bytes.length} bytes is not Java's modified UTF-8`);
  let text = "";
  for (let at = 0; at < bytes.length;) {
    let unit = bytes[at++] as number;
    let tails = unit < 0x80 ? 0 : unit >> 5 === 0b110 ? 1 : unit >> 4 === 0b1110 ? 2 : invalid();
    if (tails) unit &= 0x3f >> tails;
    while (tails--) {
      const tail = bytes[at++] ?? 0;
      unit = tail >> 6 === 0b10 ? (unit << 6) | (tail & 0x3f) : invalid();
    }
    text += String.fromCharCode(unit);
  }
  return checkText(text);
}
