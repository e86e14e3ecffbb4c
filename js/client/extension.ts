import type { Cmd } from "../codec/error.ts";

/** @internal */
export interface AddedRoute {
  readonly cmd: Cmd;
  /** Calls its function with a body that came before it was added, and reports a throw as for any other. */
  replay(body: unknown): void;
}

/**
 * What `tickwire/rooms` and `tickwire/testing` add to a client's options. It is no API: they share its version.
 * @internal
 */
export interface Extension {
  /** What the lobby is asked as the first session begins. */
  readonly join?: Uint8Array;
  /** Is told of each handler and observer that is added. */
  readonly onRoute?: (route: AddedRoute) => void;
  /** Takes the place of the platform's time, as src/browser/virtual_clock.rs describes. */
  readonly clock?: {
    now(): number;
    random(): number;
    queueTask(run: () => void): void;
    setTimer(deadline: number, fire: () => void): void;
  };
  /** Gets the promise of each request, and returns the one for the game. */
  readonly watch?: <T>(promise: Promise<T>) => Promise<T>;
}
