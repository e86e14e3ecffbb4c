import type { Bytes, EncodingOptions } from "../codec/encoding.ts";
import type { Reader } from "../codec/reader.ts";
import type { Writer } from "../codec/writer.ts";
import type { Codec } from "./codec.ts";
import type { Link } from "./options.ts";

/**
 * One field of a binary header: its name, its type, and what is sent when a send does not set it (0 by default).
 * The names `"length"` and `"cmd"` mean what they say.
 */
export type HeaderField = readonly [
  name: string,
  type: "u8" | "u16" | "u24" | "u32" | "u64" | "i8" | "i16" | "i32" | "i64" | "varint",
  byDefault?: number | bigint,
];

/** Describes a binary format. */
export interface BinaryFormat extends EncodingOptions {
  /** Can be left out, since a description is binary by default. */
  type?: "binary";
  /** The fields in order. Without a length, a message is a packet; without a command, every packet's is 0. */
  header: readonly HeaderField[];
  /** A different header for what the client sends. */
  sendHeader?: readonly HeaderField[];
  /** Whether the length counts the whole packet, the rest after itself, or the body. Required with a length. */
  lengthCounts?: "packet" | "rest" | "body";
  /** What to add to a length to get the size that it counts, such as 2 if it leaves out a checksum of two bytes. */
  lengthAdjust?: number;
  /** The largest length that a packet may declare, or the largest message if it declares none: 1 MiB by default. */
  maxPacket?: number;
}

/** Describes a format of words, routed by the first. */
export interface TextFormat {
  /** Chooses this kind of format. */
  type: "text";
  /** What ends each packet, which a TCP server needs. Without one, a packet ends with its line or its message. */
  delimiter?: string;
  /** The kind of message to send: `"binary"` by default. Both are received. */
  frames?: "binary" | "text";
  /** The size of the largest packet: 1 MiB by default. */
  maxPacket?: number;
}

/** Describes a format of JSON objects, routed by one member. */
export interface JsonFormat extends Omit<TextFormat, "type"> {
  /** Chooses this kind of format. */
  type: "json";
  /** What is sent after each object, such as `"\n"` for a server that reads lines: nothing by default. */
  delimiter?: string;
  /** The member that holds the command: `"pid"` by default. */
  key?: string;
  /** The member by which a reply reports failure: `"retCode"` by default. */
  errorKey?: string;
}

/** What a format's packets hold. A client's type follows it, such as `Client<"json">`. */
export type FormatKind = "binary" | "json" | "text" | "codec";

/** The `format` option: a name, a description, or a function that makes each session's codec. */
export type Format<Kind extends FormatKind = FormatKind> = {
  binary: "short" | "int32le" | BinaryFormat;
  json: "json" | JsonFormat;
  text: "text" | TextFormat;
  codec: (link: Link<"codec">) => Codec;
}[Kind];

/** What a handler gets: a reader, the parsed object, the words after the first, or the body that a codec made. */
export type Payload<Kind extends FormatKind = "binary"> = {
  binary: Reader;
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- as `JSON.parse` has it
  json: any;
  text: string[];
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- only the codec knows
  codec: any;
}[Kind];

/** A packet's body: bytes, a {@link Writer} or a function that fills one; also an object for JSON, words for text, and any value for a codec. */
export type Body<Kind extends FormatKind = "binary"> =
  | Bytes
  | Writer
  | ((writer: Writer) => unknown)
  | {
      binary: never;
      json: object;
      text: readonly (string | number | bigint | boolean)[];
      codec: object | string | number | bigint | boolean | null;
    }[Kind];
