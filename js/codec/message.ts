import type { Bytes } from "./encoding.ts";
import { describe, fail, TickwireError, type Cmd, type ErrorCode } from "./error.ts";
import { FieldType, isRecord, record, takePath, type Fields, type Infer } from "./fields.ts";
import type { Reader } from "./reader.ts";
import type { Writer } from "./writer.ts";

/** A message, declared once with {@link message}: its command, and how its value becomes a body. */
export interface MessageType<T, C extends Cmd = Cmd> {
  /** What errors call it. */
  readonly name: string;
  /** The command that it travels under. */
  readonly cmd: C;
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

/** Declares a message by its fields, in their order on the wire. */
export function message<const F extends Fields, C extends Cmd>(
  name: string,
  cmd: C,
  fields: F,
): MessageType<Infer<F>, C>;
/** Declares a message that brings its own codec. */
export function message<T, C extends Cmd = Cmd>(name: string, cmd: C, codec: MessageCodec<T>): MessageType<T, C>;
export function message(name: string, cmd: Cmd, body: Fields | MessageCodec<unknown>): MessageType<unknown> {
  /** `code` is for what a codec or a getter throws; the cursors' errors keep their own. */
  function failed(cause: unknown, code: ErrorCode = "BAD_ARGUMENT"): never {
    const ours = cause instanceof TickwireError;
    throw new TickwireError(
      ours ? cause.code : code,
      `${name}${takePath()}: ${ours ? cause.message : describe(cause)}`,
      { cmd, cause },
    );
  }

  let type: FieldType<unknown>;
  try {
    if (typeof name !== "string" || (typeof cmd !== "string" && !Number.isInteger(cmd))) {
      fail("BAD_ARGUMENT", "expected a name and a cmd");
    }
    const codec = body as MessageCodec<unknown> | undefined;
    if (typeof codec?.encode === "function" && typeof codec.decode === "function") {
      type = new FieldType(
        (reader) => codec.decode(reader.readBytes()),
        (writer, value) => writer.writeBytes(codec.encode(value)),
      );
    } else {
      type = isRecord(body) ? record(body) : fail("BAD_ARGUMENT", "expected an object");
    }
  } catch (error) {
    failed(error);
  }
  return {
    name,
    cmd,
    read(reader) {
      try {
        return type.read(reader);
      } catch (error) {
        failed(error, "BAD_MESSAGE");
      }
    },
    write(writer, value) {
      try {
        type.write(writer, value as never);
      } catch (error) {
        failed(error);
      }
    },
  };
}
