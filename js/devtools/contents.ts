// Finds the value that a packet holds.
import type { TappedPacket } from "../client/tap.ts";
import { parseJson } from "../codec/json.ts";
import type { MessageType } from "../codec/message.ts";
import { bytesOf, flatten, isReader, MAX_FIELDS, type Field } from "./fields.ts";

/**
 * Gives up to `limit` of a packet's fields.
 * @internal
 */
export type Contents = (limit: number) => Field[];

/** @internal */
export function contentsOf(packet: TappedPacket, type: MessageType<unknown> | undefined): Contents {
  const { body } = packet;
  if (!("value" in packet)) {
    const read = type ? () => type.read(packet.reader()) : () => textOf(body);
    return (limit) => flatten(read, limit);
  }
  // A codec's value is the game's own object, which it may change before the packet is shown.
  const fields = flatten(() => valueOf(packet, type), MAX_FIELDS);
  return (limit) => (fields.length > limit ? [...fields.slice(0, limit), ["", "…"]] : fields);
}

/** What a codec was given or has made, as its typed message if there is one. */
function valueOf(packet: TappedPacket, type: MessageType<unknown> | undefined): unknown {
  const { value, body } = packet;
  // What a body function wrote is only in the frame.
  if (typeof value === "function" || value === undefined) return textOf(body);
  const bytes = bytesOf(value);
  const isDecoded = packet.direction === "out" && packet.type !== undefined;
  if (!type || !bytes || isDecoded) return value;
  if (isReader(value)) return type.read(value);
  // Only the frame's reader knows the format's encoding, so bytes can be read as a message only where they end it.
  const position = body.length - bytes.length;
  const endsFrame = bytes.every((byte, index) => byte === body[position + index]);
  return endsFrame ? type.read(Object.assign(packet.reader(), { position })) : bytes;
}

/** The body if it is JSON or text, which a tap does not say. */
function textOf(body: Uint8Array): unknown {
  const text = new TextDecoder().decode(body);
  if (!text || /[^\P{Cc}\t\n\r]|\ufffd/u.test(text)) return undefined;
  try {
    return /^\s*[[{]/.test(text) ? parseJson(text) : text;
  } catch {
    return text;
  }
}
