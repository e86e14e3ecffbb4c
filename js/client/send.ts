import { sendOptions } from "./check-options.ts";
import { Operation } from "../generated/tickwire.js";
import type { Host } from "../bridge/host.ts";
import type { SendOptions } from "./options.ts";
import type { Target } from "./payload.ts";

/**
 * `link` is the attempt whose login hook sends, if one does.
 * @internal
 */
export function send(host: Host, target: Target, body: unknown, options?: SendOptions, link?: number): boolean {
  const packet: unknown[] = host.encode(target, body);
  if (options === undefined && link === undefined) return host.ifAlive(Operation.Send, packet) === 1;
  const marks = options === undefined ? [] : sendOptions(options, "send's options");
  return host.ifAlive(Operation.SendWith, [link, ...packet, ...marks]) === 1;
}
