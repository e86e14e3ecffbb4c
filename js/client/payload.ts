// Between a body's bytes and what the game gives or gets.
import { checkCmd } from "./check-options.ts";
import { asBytes, STRINGS, type Encoding } from "../codec/encoding.ts";
import { describe, fail, type Cmd } from "../codec/error.ts";
import type { FormatKind } from "./formats.ts";
import type { MessageType } from "../codec/message.ts";
import type { Reader } from "../codec/reader.ts";
import { encodeText } from "../codec/strings.ts";
import { Writer } from "../codec/writer.ts";

/** @internal */
export interface BodyFormat extends Encoding {
  readonly kind: FormatKind;
}

/**
 * Unpacks what `Operation.Create` returns.
 * @internal
 */
export function toBodyFormat(digits: number): BodyFormat {
  const [kind, strings, little] = [100, 10, 1].map((place) => Math.floor(digits / place) % 10) as [0, 0, 0 | 1];
  return { kind: (["binary", "json", "text"] as const)[kind], strings: STRINGS[strings], little: little === 1 };
}

/** @internal */
export type Target = Cmd | MessageType<unknown>;

/** @internal */
export function isMessageType(target: unknown): target is MessageType<unknown> {
  return typeof (target as Partial<MessageType<unknown>> | null | undefined)?.read === "function";
}

/** @internal */
export function cmdOf(target: Target): Cmd {
  return checkCmd(isMessageType(target) ? target.cmd : target);
}

/** @internal */
export function newWriter(encoding: Encoding): Writer {
  const writer = new Writer();
  writer.encoding = encoding;
  return writer;
}

/** @internal */
export function encodeBody(format: BodyFormat, target: Target, body: unknown): Uint8Array {
  if (isMessageType(target)) {
    const writer = newWriter(format);
    target.write(writer, body);
    return writer.written();
  }
  if (body === undefined) return new Uint8Array();
  if (typeof body === "function") return fill(format, body as (writer: Writer) => unknown);
  if (body instanceof Writer) {
    if (body.encoding.little !== format.little || body.encoding.strings !== format.strings) {
      fail("BAD_ARGUMENT", "the Writer's endian or strings are not the format's: make it with client.writer()");
    }
    return body.written();
  }
  const bytes = asBytes(body);
  if (bytes) return bytes;
  if (format.kind === "binary") fail("BAD_ARGUMENT", "a body must be bytes, a Writer, or a function that fills one");
  return encodeText(format.kind === "json" ? toJson(body) : toLine(body));
}

function fill(format: BodyFormat, write: (writer: Writer) => unknown): Uint8Array {
  const writer = newWriter(format);
  const result = write(writer);
  // Each would leave as an empty body, without a word.
  if (
    result !== writer &&
    (typeof result === "string" || result instanceof Promise || result instanceof Writer || asBytes(result))
  ) {
    fail("BAD_ARGUMENT", "a body function must fill the Writer that it is given, and cannot be async");
  }
  return writer.written();
}

function toJson(body: unknown): string {
  try {
    return JSON.stringify(body);
  } catch (error) {
    fail("BAD_ARGUMENT", `the body is not JSON: ${describe(error)}`);
  }
}

function toLine(words: unknown): string {
  if (!Array.isArray(words)) fail("BAD_ARGUMENT", "the body must be an array of words");
  for (const word of words as unknown[]) {
    const isText = Number.isFinite(word) || ["string", "bigint", "boolean"].includes(typeof word);
    if (!isText || !/^[^ \t\n\f\r]+$/.test(describe(word))) fail("BAD_ARGUMENT", `"${describe(word)}" is not one word`);
  }
  return words.join(" ");
}

/**
 * What a handler gets for a body. It throws `BAD_MESSAGE` if the body is not what the format says.
 * @internal
 */
export function decodeBody({ kind }: BodyFormat, reader: Reader): unknown {
  if (kind === "binary") return reader;
  try {
    const text = reader.readUTFBytes();
    return kind === "json" ? JSON.parse(text) : (text.match(/[^ \t\n\f\r]+/g)?.slice() ?? []);
  } catch (cause) {
    fail("BAD_MESSAGE", `command ${JSON.stringify(reader.cmd)} is not ${kind}: ${describe(cause)}`, reader.cmd);
  }
}
