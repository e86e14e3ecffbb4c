import { expectFunction, type Cmd } from "../codec/error.ts";
import type { MessageType } from "../codec/message.ts";
import type { FormatKind, Payload } from "./formats.ts";
import { cmdOf, isMessageType, type Target } from "./payload.ts";

/** Gets one packet. It may be async; what it throws or rejects with becomes an "error" event. */
export type Handler<This = unknown, Kind extends FormatKind = "binary"> = (
  this: This,
  payload: Payload<Kind>,
) => unknown;

/**
 * One of the game's functions, under the id by which the registry in Rust knows it.
 * @internal
 */
export interface Route {
  readonly id: number;
  readonly cmd: Cmd;
  readonly handler: (payload: unknown) => unknown;
  readonly type: MessageType<unknown> | undefined;
  /** The client or the receiver that it belongs to. */
  readonly self: unknown;
}

let lastId = 0;

/** @internal */
export function uniqueId(): number {
  return ++lastId;
}

/** @internal */
export function newRoute(target: Target, handler: (payload: never) => unknown, self: unknown): Route {
  expectFunction(handler, "a handler");
  // The engine inlines a bound function, which it does not do for one that is called through `call`.
  const bound = handler.bind(self) as Route["handler"];
  return { id: uniqueId(), cmd: cmdOf(target), handler: bound, type: isMessageType(target) ? target : undefined, self };
}
