import type { Bytes, EncodingOptions } from "../codec/encoding.ts";
import type { Reader } from "../codec/reader.ts";
import type { Writer } from "../codec/writer.ts";

/**
 * One field of a binary header: its name, its type, and what is sent when a send does not set it (0 by default).
 * The names `"length"` and `"cmd"` mean what they say.
 */
export type HeaderField = readonly [
  name: string,
  type: "u8" | "u16" | "u24" | "u32" | "i8" | "i16" | "i32",
  byDefault?: number,
];

/** The values of a header's fields other than the length and the command, by name. */
export type Header = Record<string, number>;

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
  /** The largest length that a packet may declare, or the largest message if it declares none: 1 MiB by default. */
  maxPacket?: number;
}

/** Describes a format of words, routed by the first. */
export interface TextFormat {
  /** Chooses this kind of format. */
  type: "text";
  /** What ends each packet, which a TCP server needs. By default nothing does. */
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
  /** The member that holds the command: `"pid"` by default. */
  key?: string;
  /** The member by which a reply reports failure: `"retCode"` by default. */
  errorKey?: string;
}

/** What a format's packets hold. A client's type follows it, such as `Client<"json">`. */
export type FormatKind = "binary" | "json" | "text";

/** The `format` option: a name, or a description. */
export type Format<Kind extends FormatKind = FormatKind> = {
  binary: "short" | "int32le" | BinaryFormat;
  json: "json" | JsonFormat;
  text: "text" | TextFormat;
}[Kind];

/** What a handler gets: a reader, the parsed object, or the words after the first. */
export type Payload<Kind extends FormatKind = "binary"> = {
  binary: Reader;
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- as `JSON.parse` has it
  json: any;
  text: string[];
}[Kind];

/** A packet's body: bytes, a {@link Writer} or a function that fills one; also an object for JSON, words for text. */
export type Body<Kind extends FormatKind = "binary"> =
  | Bytes
  | Writer
  | ((writer: Writer) => unknown)
  | { binary: never; json: object; text: readonly (string | number | bigint | boolean)[] }[Kind];
