import type { Marks } from "../bridge/bridge.ts";
import type { WirePacket } from "../bridge/host.ts";
import { fail, TickwireError } from "../codec/error.ts";
import { sendOptions } from "./check-options.ts";
import type { ClientHost } from "./host.ts";
import type { SendOptions } from "./options.ts";
import { cmdOf, encodeBody, writeBody, type Target } from "./payload.ts";

/**
 * `link` is the attempt that began the session whose link sends, if one does.
 * @internal
 */
export function send(host: ClientHost, target: Target, value: unknown, options?: SendOptions, link?: number): boolean {
  const { bridge, format } = host;
  const marks: Marks =
    options === undefined ? { header: undefined, latest: undefined, ttl: undefined, link } : sendOptions(options, link);
  let isAccepted;
  if (format.kind === "codec" || host.taps > 0) {
    const { cmd, body, header } = withHeader(host, host.encodeTapped(target, value), marks.header);
    isAccepted = bridge.send(cmd, body, { ...marks, header });
  } else {
    isAccepted = bridge.send(cmdOf(target), writeBody(format, target, value) ?? encodeBody(format, value), marks);
  }
  if (isAccepted === undefined) host.warn(new TickwireError("NOT_CONNECTED", "the client is destroyed"), false);
  return isAccepted ?? false;
}

/** @internal */
export function withHeader({ format }: ClientHost, packet: WirePacket, header: WirePacket["header"]): WirePacket {
  if (header === undefined) return packet;
  if (format.kind === "codec") fail("BAD_OPTION", "a codec takes no header: put its values into the body");
  return { ...packet, header };
}
