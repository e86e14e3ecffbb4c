// What both entry points export; they differ only in where `init` finds the wasm.
export { Client } from "./client-constructor.ts";
export type { ClientState } from "./client.ts";
export type { Bytes, EncodingOptions, Strings } from "./encoding.ts";
export { TickwireError, type Cmd, type ErrorCode } from "./error.ts";
export type { ClientEvents, CloseInfo, Pong, ReconnectingInfo } from "./events.ts";
export { array, bytes, optional, type Count, type Field, type Fields, type FieldType, type Infer } from "./fields.ts";
export type {
  BinaryFormat,
  Body,
  Format,
  FormatKind,
  Header,
  HeaderField,
  JsonFormat,
  Payload,
  TextFormat,
} from "./formats.ts";
export { message, type Codec, type MessageType } from "./message.ts";
export type {
  Budget,
  ClientOptions,
  Heartbeat,
  Link,
  ReconnectOptions,
  SendOptions,
  Signal,
  SocketLike,
} from "./options.ts";
export type { QueueDepth, Stats, Traffic } from "./stats.ts";
export { Reader } from "./reader.ts";
export { Receiver } from "./receiver.ts";
export type { Replies, Reply, RequestOptions } from "./request.ts";
export type { Handler } from "./route.ts";
export type { TappedPacket } from "./tap.ts";
export type { PacketParts, Transform } from "./transform.ts";
export { Writer } from "./writer.ts";
