import { expectFunction, type Cmd } from "./error.ts";
import type { Reader } from "./reader.ts";

/** Gets one packet. It may be async; what it throws or rejects with becomes an "error" event. */
export type Handler<This = unknown> = (this: This, reader: Reader) => unknown;

/**
 * One of the game's functions, under the id by which the registry in Rust knows it.
 * @internal
 */
export interface Route {
  readonly id: number;
  readonly cmd: Cmd;
  readonly call: (reader: Reader) => unknown;
}

let lastId = 0;

/** @internal */
export function uniqueId(): number {
  return ++lastId;
}

/** @internal */
export function newRoute<This>(cmd: Cmd, handler: Handler<This>, self: This): Route {
  expectFunction(handler, "a handler");
  return { id: uniqueId(), cmd, call: handler.bind(self) };
}
