import { asBytes, type Bytes, type Encoding } from "./encoding.ts";
import { fail } from "./error.ts";
import { Writer } from "./writer.ts";

/** A packet's body: bytes, a {@link Writer}, or a function that fills one. */
export type Body = Bytes | Writer | ((writer: Writer) => unknown);

const EMPTY = /* @__PURE__ */ new Uint8Array();

/** @internal */
export function newWriter(encoding: Encoding): Writer {
  const writer = new Writer();
  writer.encoding = encoding;
  return writer;
}

/** @internal */
export function bodyBytes(body: Body | undefined, encoding: Encoding): Uint8Array {
  if (body === undefined) return EMPTY;
  if (typeof body === "function") {
    const writer = newWriter(encoding);
    const result = body(writer);
    // Either would leave as an empty body, without a word.
    if (result !== writer && (result instanceof Promise || result instanceof Writer || asBytes(result))) {
      fail("BAD_ARGUMENT", "a body function must fill the Writer that it is given, and cannot be async");
    }
    return writer.written();
  }
  if (body instanceof Writer) {
    if (body.encoding.little !== encoding.little) {
      fail("BAD_ARGUMENT", "the Writer's encoding is not the format's: make it with client.writer()");
    }
    return body.written();
  }
  return asBytes(body) ?? fail("BAD_ARGUMENT", "a body must be a Uint8Array, a Writer, or a function that fills one");
}
