import type { WirePacket } from "../bridge/host.ts";
import { asBytes } from "../codec/encoding.ts";
import { fail, type Cmd } from "../codec/error.ts";
import type { Header } from "../codec/reader.ts";
import { checkCmd, headerValues } from "./check-options.ts";
import { isPromise } from "./events.ts";

/** A packet taken apart, for a {@link Transform}. */
export interface PacketParts {
  /** The command. Routing and requests use the one that `incoming` returns. */
  cmd: Cmd;
  /** The header's other fields. `incoming` may add its own, and `outgoing` must remove any that the wire lacks. */
  header: Header;
  /** A copy of the body, which may be changed in place. */
  body: Uint8Array;
}

/**
 * Changes each packet on its way: a cipher, compression, or routes inside the body.
 *
 * Each function gets every packet exactly once, in wire order. It returns the parts that it changes, or changes
 * them in place. If it throws, the connection ends with `TRANSFORM_FAILED`.
 */
export interface Transform {
  /** Gets each packet as it arrives, before it is routed. */
  // eslint-disable-next-line @typescript-eslint/no-invalid-void-type -- it may return nothing
  incoming?(packet: PacketParts): Partial<PacketParts> | void;
  /** Gets each packet as it leaves the outbox. */
  // eslint-disable-next-line @typescript-eslint/no-invalid-void-type -- it may return nothing
  outgoing?(packet: PacketParts): Partial<PacketParts> | void;
}

/** @internal */
export function checkTransform(transform: Transform | undefined): Transform {
  if (!transform?.incoming && !transform?.outgoing) fail("BAD_OPTION", "expected { incoming, outgoing }");
  return transform;
}

/** @internal */
export function applyTransform(transform: Transform, outgoing: boolean, packet: PacketParts): WirePacket {
  const changed: unknown = transform[outgoing ? "outgoing" : "incoming"]?.(packet);
  const { cmd, header, body, ...misspelt } = { ...packet, ...(changed as Partial<PacketParts> | undefined) };
  // Each of these would pass the packet on unchanged, without a word.
  const isOdd = changed !== undefined && (Object(changed) !== changed || isPromise(changed) || asBytes(changed));
  if (isOdd || Object.keys(misspelt).length) fail("BAD_ARGUMENT", "expected { cmd, header, body }, synchronously");
  const bytes = asBytes(body) ?? fail("BAD_ARGUMENT", "the body must be bytes");
  return { cmd: checkCmd(cmd), header: headerValues(header, "header"), body: bytes };
}
