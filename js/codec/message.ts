import { readRecord } from "./decode.ts";
import { writeRecord } from "./encode.ts";
import type { Bytes } from "./encoding.ts";
import { describe, fail, TickwireError, type Cmd, type ErrorCode } from "./error.ts";
import { Fault } from "./fault.ts";
import { recordOf, type Fields, type Infer } from "./fields.ts";
import type { Reader } from "./reader.ts";
import type { Writer } from "./writer.ts";

/** A message, declared once with {@link message}: its command, and how its value becomes a body. */
export interface MessageType<T, C extends Cmd = Cmd> {
  /** What errors call it. */
  readonly name: string;
  /** The command that it travels under. */
  readonly cmd: C;
  /**
   * Whether it is laid out in binary fields, and not by a codec of its own.
   * @internal
   */
  readonly hasFields?: boolean;
  /** Reads one value. Bytes after its last field stay in the reader. */
  read(reader: Reader): T;
  /** Writes one value. If it throws, the fields before the bad one stay in the writer. */
  write(writer: Writer, value: T): void;
}

/** A message's own way to and from bytes, such as protobuf. */
export interface MessageCodec<T> {
  /** Makes the whole body. */
  encode(value: T): Bytes;
  /** Gets a copy of the whole body. */
  decode(bytes: Uint8Array<ArrayBuffer>): T;
}

/** Declares a message by its fields, in their order on the wire, or by a codec of its own. */
// One signature, since TypeScript would blame a mistyped field on an overload for codecs.
export function message<T, C extends Cmd = Cmd, const F extends Fields = never>(
  name: string,
  cmd: C,
  body: F | MessageCodec<T>,
): MessageType<string extends keyof F ? T : Infer<F>, C> {
  /** `code` is for what a codec or a getter throws; the cursors' errors keep their own. */
  function failed(error: unknown, code: ErrorCode): never {
    const { path, cause } = Fault.at("", error);
    const ours = cause instanceof TickwireError;
    const text = `${describe(name)}${path}: ${ours ? cause.message : describe(cause)}`;
    throw new TickwireError(ours ? cause.code : code, text, { cmd, cause });
  }

  function declared(): Layout {
    try {
      if (typeof name !== "string" || (typeof cmd !== "string" && !Number.isInteger(cmd))) {
        fail("BAD_ARGUMENT", "expected a name and a cmd");
      }
      return isCodec(body) ? codecLayout(body) : fieldLayout(body);
    } catch (error) {
      failed(error, "BAD_ARGUMENT");
    }
  }

  const { read, write } = declared();
  return {
    name,
    cmd,
    hasFields: !isCodec(body) && Object.keys(body).length > 0,
    read(reader) {
      try {
        return read(reader) as never;
      } catch (error) {
        failed(error, "BAD_MESSAGE");
      }
    },
    write(writer, value) {
      try {
        write(writer, value);
      } catch (error) {
        failed(error, "BAD_ARGUMENT");
      }
    },
  };
}

/** How a message's value lies in its body. */
interface Layout {
  read: (reader: Reader) => unknown;
  write: (writer: Writer, value: unknown) => unknown;
}

function isCodec(body: unknown): body is MessageCodec<unknown> {
  const codec = body as Partial<MessageCodec<unknown>> | null | undefined;
  return typeof codec?.encode === "function" && typeof codec.decode === "function";
}

function codecLayout(codec: MessageCodec<unknown>): Layout {
  return {
    read: (reader) => codec.decode(reader.readBytes()),
    write: (writer, value) => writer.writeBytes(codec.encode(value)),
  };
}

function fieldLayout(fields: unknown): Layout {
  const schema = recordOf(fields);
  return {
    read: (reader) => readRecord(reader, schema, true),
    write: (writer, value) => writeRecord(writer, schema, value),
  };
}
