import { describe, expectFunction, fail, TickwireError, type Cmd } from "../codec/error.ts";
import type { TappedPacket } from "./tap.ts";

/** Where a client stands. */
export type ClientState = "closed" | "connecting" | "open" | "reconnecting";

/** How a socket, or an attempt to open one, ended. */
export interface Ending {
  /** The WebSocket close code; 1006 where neither side gave one. */
  readonly code: number;
  /** The close reason, often empty. */
  readonly reason: string;
  /** The cause, unless the game or the server closed in the ordinary way. */
  readonly error: TickwireError | undefined;
}

/** How a connection ended for good. */
export interface CloseInfo extends Ending {
  /**
   * How many packets `send` accepted that never reached the socket, other than those marked `latest` or `ttl`.
   * With resume, also those that did but are not acknowledged, unless the game closed an open link.
   * After `CRASHED` it cannot be known, and is NaN.
   */
  readonly unsent: number;
}

/** An attempt to reconnect that is about to be made, and the ending that caused it. */
export interface ReconnectingInfo extends Ending {
  /** Its number, from 1. The count starts again once a connection has proved stable. */
  readonly attempt: number;
  /** The wait before it, in milliseconds. */
  readonly delay: number;
}

/** The server's answer to a ping. All three times are in milliseconds. */
export interface Pong {
  /** When the ping left, by `performance.now()`. */
  readonly sentAt: number;
  /** When the server got it, by the clock that its rooms read. */
  readonly serverTime: number;
  /** When the answer arrived, by `performance.now()`. */
  readonly receivedAt: number;
}

/** A client's events, and what their listeners get. */
export interface ClientEvents {
  /** The connection opened, for the first time or again. */
  open: undefined;
  /** The connection was lost, or an attempt failed, and another follows. */
  reconnecting: ReconnectingInfo;
  /** The connection has ended, and no attempt follows. */
  close: CloseInfo;
  /** The server answered a `ping()`. */
  pong: Pong;
  /** Something is amiss, but the client goes on. Goes to the console while nothing listens. */
  warning: TickwireError;
  /** A handler or listener of the game threw or rejected. Goes to the console while nothing listens. */
  error: TickwireError;
}

type AllEvents = ClientEvents & { packet: TappedPacket };
type EventName = keyof AllEvents;

/**
 * Calls the game's listeners, and lets nothing that they throw escape.
 * @internal
 */
export class Events {
  readonly #listeners = new Map<EventName, Set<{ call: (value: never) => unknown }>>(
    (["open", "reconnecting", "close", "pong", "packet", "warning", "error"] as const).map((name) => [name, new Set()]),
  );

  on(name: EventName, call: (value: never) => unknown): () => void {
    const listeners = this.#listeners.get(name) ?? fail("BAD_ARGUMENT", `there is no event "${describe(name)}"`);
    expectFunction(call, "a listener");
    const listener = { call };
    listeners.add(listener);
    return () => void listeners.delete(listener);
  }

  /** Returns whether anything listened. */
  emit<Name extends EventName>(name: Name, value: AllEvents[Name]): boolean {
    const listeners = this.#listeners.get(name);
    if (!listeners?.size) return false;
    const failed = (cause: unknown): void => {
      // Telling the "error" listeners of their own failure would never end.
      if (name === "error") log("error", cause);
      else this.report(`a "${name}" listener`, cause);
    };
    for (const listener of [...listeners]) {
      try {
        if (listeners.has(listener)) whenRejected(listener.call(value as never), failed);
      } catch (cause) {
        failed(cause);
      }
    }
    return true;
  }

  /** Reports that some of the game's code threw or rejected. */
  report(what: string, cause: unknown, cmd?: Cmd): void {
    const error = new TickwireError("HANDLER_FAILED", `${what} failed: ${describe(cause)}`, { cmd, cause });
    if (!this.emit("error", error)) log("error", error);
  }

  clear(): void {
    for (const listeners of this.#listeners.values()) listeners.clear();
  }
}

/**
 * Unlike `instanceof`, it knows a promise of another realm, or of a library.
 * @internal
 */
export function isPromise(value: unknown): value is PromiseLike<unknown> {
  return typeof (value as Partial<PromiseLike<unknown>> | null | undefined)?.then === "function";
}

/** @internal */
export function whenRejected(result: unknown, failed: (cause: unknown) => void): void {
  if (isPromise(result)) result.then(undefined, failed);
}

/** @internal */
export function log(level: "warn" | "error", what: unknown): void {
  try {
    console[level](what);
  } catch {
    // Some test setups make the console throw, which must not tear through wasm.
  }
}
