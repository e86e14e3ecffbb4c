import { sendOptions } from "./check-options.ts";
import { Operation } from "./generated/tickwire.js";
import type { Host } from "./host.ts";
import type { SendOptions } from "./options.ts";
import { cmdOf, encodeBody, type Target } from "./payload.ts";

/**
 * `link` is the attempt whose login hook sends, if one does.
 * @internal
 */
export function send(host: Host, target: Target, body: unknown, options?: SendOptions, link?: number): boolean {
  const values: unknown[] = [link, cmdOf(target), encodeBody(host.format, target, body)];
  if (options !== undefined) values.push(...sendOptions(options, "send's options"));
  return host.ifAlive(Operation.Send, values) === 1;
}
