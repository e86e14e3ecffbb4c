import { sendOptions } from "./check-options.ts";
import { Operation } from "./generated/tickwire.js";
import type { Host } from "./host.ts";
import type { SendOptions } from "./options.ts";
import { cmdOf, encodeBody, type Target } from "./payload.ts";

/** @internal */
export type SendArguments = [target: Target, body?: unknown, options?: SendOptions];

/**
 * `link` is the attempt whose login hook sends, if one does.
 * @internal
 */
export function send(host: Host, [target, body, options]: SendArguments, link?: number): boolean {
  const values = [link, cmdOf(target), encodeBody(host.format, target, body)];
  if (options !== undefined) values.push(...(sendOptions(options, "send's options") as number[]));
  return host.ifAlive(Operation.Send, values) === 1;
}
