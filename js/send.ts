import { sendOptions } from "./check-options.ts";
import { Operation } from "./generated/tickwire.js";
import type { Host } from "./host.ts";
import type { SendOptions } from "./options.ts";
import type { Target } from "./payload.ts";

/**
 * `link` is the attempt whose login hook sends, if one does.
 * @internal
 */
export function send(host: Host, target: Target, body: unknown, options?: SendOptions, link?: number): boolean {
  const packet = host.encode(target, body);
  const values: unknown[] = [link, packet[0], packet[1]];
  if (options !== undefined) values.push(...sendOptions(options, "send's options"));
  return host.ifAlive(Operation.Send, values) === 1;
}
