// Between a body's bytes and what the game gives or gets.
import type { FormatFacts } from "../bridge/host.ts";
import { asBytes, type Encoding } from "../codec/encoding.ts";
import { describe, fail, type Cmd } from "../codec/error.ts";
import { parseJson, stringifyJson } from "../codec/json.ts";
import type { MessageType } from "../codec/message.ts";
import type { Reader } from "../codec/reader.ts";
import { encodeText } from "../codec/strings.ts";
import { Writer } from "../codec/writer.ts";
import { checkCmd } from "./check-options.ts";
import { isPromise } from "./events.ts";

const NO_BYTES = /* @__PURE__ */ new Uint8Array();

/** @internal */
export type Target = Cmd | MessageType<unknown>;

/** @internal */
export function isMessageType(target: unknown): target is MessageType<unknown> {
  return typeof target === "object" && typeof (target as Partial<MessageType<unknown>> | null)?.read === "function";
}

/** @internal */
export function cmdOf(target: Target): Cmd {
  return checkCmd(isMessageType(target) ? target.cmd : target);
}

/**
 * Fields are laid out in binary, which would misread a JSON or text body.
 * @internal
 */
export function checkType({ kind }: FormatFacts, type: MessageType<unknown>): MessageType<unknown> {
  if (type.hasFields && (kind === "json" || kind === "text")) {
    fail(
      "BAD_ARGUMENT",
      `${type.name} has binary fields, and the format is ${kind}: give it encode and decode`,
      type.cmd,
    );
  }
  return type;
}

/** @internal */
export function newWriter(encoding: Encoding): Writer {
  const writer = new Writer();
  writer.encoding = encoding;
  return writer;
}

/**
 * The writer that holds a body, if it is of a kind that is written.
 * @internal
 */
export function writeBody(format: FormatFacts, target: Target, body: unknown): Writer | undefined {
  if (isMessageType(target)) {
    const writer = newWriter(format);
    checkType(format, target).write(writer, body);
    return writer;
  }
  if (typeof body === "function") return fill(format, body as (writer: Writer) => unknown);
  if (!(body instanceof Writer)) return undefined;
  if (body.encoding.little !== format.little || body.encoding.strings !== format.strings) {
    fail("BAD_ARGUMENT", "the Writer's endian or strings are not the format's: make it with client.writer()");
  }
  return body;
}

/**
 * The bytes of any other body.
 * @internal
 */
export function encodeBody({ kind }: FormatFacts, body: unknown): Uint8Array {
  const bytes = body === undefined ? NO_BYTES : asBytes(body);
  if (bytes) return bytes;
  if (kind === "binary") fail("BAD_ARGUMENT", "a body must be bytes, a Writer, or a function that fills one");
  return encodeText(kind === "json" ? stringifyJson(body) : toLine(body));
}

function fill(format: FormatFacts, write: (writer: Writer) => unknown): Writer {
  const writer = newWriter(format);
  const result = write(writer);
  if (result === writer || result === undefined) return writer;
  // Each would leave as an empty body, without a word.
  const isBody = typeof result === "string" || result instanceof Writer || asBytes(result);
  if (isBody || isPromise(result) || (format.kind !== "binary" && writer.length === 0)) {
    fail("BAD_ARGUMENT", "a body function must fill the Writer that it is given, and cannot be async");
  }
  return writer;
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
 * What a handler gets for a JSON or text body. It throws `BAD_MESSAGE` if the body is not that.
 * @internal
 */
export function decodeBody({ kind }: FormatFacts, reader: Reader): unknown {
  try {
    const text = reader.readUTFBytes();
    return kind === "json" ? parseJson(text) : (text.match(/[^ \t\n\f\r]+/g) ?? []);
  } catch (cause) {
    fail("BAD_MESSAGE", `command ${JSON.stringify(reader.cmd)} is not ${kind}: ${describe(cause)}`, reader.cmd);
  }
}
