// What `src/js/bridge.rs` imports: plain values to and from Rust. Nothing here may throw, which would unwind
// through wasm, apart from `makeSocket`.
import { TickwireError, type Cmd, type ErrorCode } from "../codec/error.ts";
import type { Host } from "./host.ts";
import type { SocketLike } from "../client/options.ts";
import { decodeText } from "../codec/strings.ts";

/**
 * The host of each client that Rust knows, by id.
 * @internal
 */
export const hosts = new Map<number, Host>();

let linedUp: unknown[] = [];
let next = 0;
let pushed: unknown[] = [];

/**
 * Gives Rust values to pull. It takes them all before it runs any of the game's code.
 * @internal
 */
export function lineUp(values: unknown[]): void {
  linedUp = values;
  next = 0;
}

/**
 * All that Rust has pushed since the last time.
 * @internal
 */
export function takePushed(): unknown[] {
  const values = pushed;
  pushed = [];
  return values;
}

/** @internal */
export const bridge = {
  pull: (): unknown => linedUp[next++],
  pullNumber: (): number => Number(linedUp[next++]),
  isStringNext: (): boolean => typeof linedUp[next] === "string",

  push: (value: unknown): unknown => pushed.push(value),
  pushNumber: (number: number): unknown => pushed.push(Number.isNaN(number) ? undefined : number),
  /** Copies them out of wasm memory, which moves when it grows. */
  pushBytes: (bytes: Uint8Array): unknown => pushed.push(bytes.slice()),

  foldError(): void {
    const [code, message, cmd, serverCode, reply] = pushed.splice(-5) as [ErrorCode, string, Cmd, number, Uint8Array];
    const error = new TickwireError(code, message, { cmd });
    pushed.push(error);
    if (!reply.length) return;
    Object.assign(error, { serverCode });
    try {
      Object.assign(error, { reply: JSON.parse(decodeText(reply)) as unknown });
    } catch {
      // Only its error member was valid JSON, and that is reported.
    }
  },

  tell(client: number, method: string): boolean {
    const values = takePushed();
    const host = hosts.get(client);
    const owner = (host && method in host ? host : host?.hooks) as
      Record<string, (...values: unknown[]) => unknown> | undefined;
    return Boolean(owner?.[method]?.(...values));
  },

  deliver: (client: number, offset: number, address: number, count: number): number | undefined =>
    hosts.get(client)?.router.run(takePushed(), offset, address, count),

  makeSocket: (client: number, url: string, protocols: string[]): SocketLike | undefined =>
    hosts.get(client)?.hooks.options.socket?.(url, protocols),
};
