// What both ends of a game import to declare it. It needs neither the wasm nor the addon.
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
} from "../codec/fields.ts";
export { int, string } from "./fields.ts";
export { protocol, type Declaration, type Messages, type Protocol } from "./protocol.ts";
export { angle, fixed } from "./rounded.ts";
export type {
  EntryOf,
  InputOf,
  JoinOf,
  MetaOf,
  OptionsOf,
  ReplyTo,
  StateOf,
  StateView,
  ToPlayer,
  ToRoom,
} from "./values.ts";
