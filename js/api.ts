// What both entry points export; they differ only in where `init` finds the wasm.
export { Client } from "./client/client-constructor.ts";
export type { Codec, Packet } from "./client/codec.ts";
export type { Bytes, EncodingOptions, Strings } from "./codec/encoding.ts";
export { TickwireError, type Cmd, type ErrorCode } from "./codec/error.ts";
export type { ClientEvents, ClientState, CloseInfo, Pong, ReconnectingInfo } from "./client/events.ts";
export {
  array,
  bytes,
  enumOf,
  map,
  optional,
  type Field,
  type Fields,
  type FieldType,
  type Infer,
} from "./codec/fields.ts";
export type {
  BinaryFormat,
  Body,
  Format,
  FormatKind,
  HeaderField,
  JsonFormat,
  Payload,
  TextFormat,
} from "./client/formats.ts";
export { message, type MessageCodec, type MessageType } from "./codec/message.ts";
export type {
  Budget,
  ClientOptions,
  CodecOptions,
  Heartbeat,
  Link,
  ReconnectOptions,
  SendOptions,
  Signal,
  SocketLike,
} from "./client/options.ts";
export type { QueueDepth, Stats, Traffic } from "./client/stats.ts";
export { Reader, type Header } from "./codec/reader.ts";
export type { Count } from "./codec/schema.ts";
export { Receiver } from "./client/receiver.ts";
export type { Replies, Reply, RequestOptions } from "./client/request.ts";
export type { Handler } from "./client/route.ts";
export type { TappedPacket } from "./client/tap.ts";
export type { PacketParts, Transform } from "./client/transform.ts";
export { Writer } from "./codec/writer.ts";
