// What the lobby is asked, in a session's first frame. crates/server/src/lobby/request.rs reads it.
import { fail } from "../codec/error.ts";
import type { Reader } from "../codec/reader.ts";
import { encodeText } from "../codec/strings.ts";
import type { Writer } from "../codec/writer.ts";
import { encodeMeta } from "./meta.ts";
import { writeBody, type Wire } from "./wire.ts";

const VERSION = 1;
const ACTIONS = ["create", "join", "spectate", "match", "list", "rejoin"] as const;
const PUBLIC = 1;
const MAY_CREATE = 2;
const MAX_BYTES = 8 << 10;
const MAX_TICKET = 8 << 10;

/** @internal */
export const TOKEN_BYTES = 16;

/**
 * What a seat is asked for with. The page makes the token, so that the server never has to send or keep it.
 * @internal
 */
export interface SeatClaim {
  token: Uint8Array;
  /** 0 for a new seat. */
  player: number;
  /** The turn that a lost session had, or 0 to take the seat from any other page. */
  turn: number;
}

/** @internal */
export interface LobbyRequest {
  action: (typeof ACTIONS)[number];
  isPublic?: boolean;
  mayCreate?: boolean;
  code?: string;
  meta?: unknown;
  /** Each is absent where the lobby has no use for it. */
  options?: unknown;
  join?: unknown;
  seat?: SeatClaim;
}

/** @internal */
export function encodeRequest(wire: Wire, request: LobbyRequest, newWriter: () => Writer): Uint8Array {
  const { action, isPublic, mayCreate, code = "", meta = {}, options, join, seat } = request;
  const blocks = [
    "options" in request ? writeBody(newWriter(), wire.options, options).toBytes() : new Uint8Array(),
    "join" in request ? writeBody(newWriter(), wire.join, join).toBytes() : new Uint8Array(),
    seat
      ? newWriter().writeBytes(seat.token).writeVarint(seat.player).writeVarint(seat.turn).toBytes()
      : new Uint8Array(),
  ];
  const writer = newWriter().writeByte(VERSION).writeUnsignedLong(wire.fingerprint).writeByte(ACTIONS.indexOf(action));
  const writeBlock = (bytes: Uint8Array): void => {
    if (writer.length + 2 + bytes.length > MAX_BYTES) {
      fail("PACKET_TOO_LARGE", `a join, with its code, options and meta, has at most ${MAX_BYTES} bytes`);
    }
    writer.writeUnsignedShort(bytes.length).writeBytes(bytes);
  };
  writer.writeByte((isPublic ? PUBLIC : 0) | (mayCreate ? MAY_CREATE : 0));
  writeBlock(encodeText(code));
  const entries = encodeMeta(wire, meta, newWriter());
  writer.writeByte(entries.length);
  for (const [place, value] of entries) {
    writer.writeByte(place);
    writeBlock(value);
  }
  blocks.forEach(writeBlock);
  return writer.toBytes();
}

/** @internal */
export function readSeatClaim(reader: Reader): SeatClaim {
  return { token: reader.readBytes(TOKEN_BYTES), player: reader.readVarint(), turn: reader.readVarint() };
}

/** @internal */
export function withTicket(request: Uint8Array, ticket: string): Uint8Array {
  const bytes = encodeText(ticket);
  if (bytes.length > MAX_TICKET) fail("PACKET_TOO_LARGE", `a ticket has at most ${MAX_TICKET} bytes`);
  return Uint8Array.of(...request, ...bytes);
}
