// What both entry points export; they differ only in where `init` finds the wasm.
export type { Body } from "./body.ts";
export { Client, type ClientState } from "./client.ts";
export type { Bytes, EncodingOptions } from "./encoding.ts";
export { TickwireError, type Cmd, type ErrorCode } from "./error.ts";
export type { ClientEvents, CloseInfo } from "./events.ts";
export { array, bytes, optional, type Count, type Field, type Fields, type FieldType, type Infer } from "./fields.ts";
export { message, type Codec, type MessageType } from "./message.ts";
export type { ClientOptions, SocketLike } from "./options.ts";
export { Reader } from "./reader.ts";
export { Receiver } from "./receiver.ts";
export type { Handler } from "./route.ts";
export { Writer } from "./writer.ts";
