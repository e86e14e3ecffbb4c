import type { Client as ClientClass } from "../client/client.ts";
import type { Extension } from "../client/extension.ts";
import type { CodecOptions } from "../client/options.ts";
import { PAGE_TIMING, type Timing } from "../codec/timing.ts";
import type * as Netcode from "../netcode/index.ts";
import { Client } from "./core.ts";

/**
 * What differs between a page's lobby and a test's.
 * @internal
 */
export interface Environment {
  readonly timing: Timing;
  makeClient(options: CodecOptions, extension: Extension): ClientClass<"codec">;
  /** Gets the promise of each call that waits for the server, and returns the one for the game. */
  watch<T>(promise: Promise<T>): Promise<T>;
  netcode(): Promise<typeof Netcode>;
}

/** @internal */
export const PAGE: Environment = {
  timing: PAGE_TIMING,
  makeClient: (options, extension) => new Client(options, extension),
  watch: (promise) => promise,
  // On first use, since most turn-based games never need it.
  netcode: () => import("tickwire/netcode") as Promise<unknown> as Promise<typeof Netcode>,
};
