// Finds each new session its seat: a new one, or the one that it can prove to be its own.
import { hash } from "node:crypto";
import { isDeepStrictEqual } from "node:util";
import { TickwireError } from "../codec/error.ts";
import { Reader } from "../codec/reader.ts";
import { readSeatClaim } from "../protocol/request.ts";
import { ENCODING } from "../protocol/wire.ts";
import { fromBase64, type EventOf } from "./events.ts";
import { unpackIdentity } from "./hooks.ts";
import type { HostedRoom } from "./hosted-room.ts";
import { Seat } from "./seat.ts";
import { turnAway } from "./session.ts";

/** @internal */
export function join(room: HostedRoom, event: EventOf<"join">): void {
  const { player: id, isSpectator } = event;
  const claim = claimIn(event);
  const seat = new Seat(room, {
    id,
    isSpectator,
    identity: unpackIdentity(event.identity),
    tokenHash: claim?.tokenHash,
  });
  seat.join(event);
}

/** @internal */
export function rejoin(room: HostedRoom, event: EventOf<"rejoin">): void {
  const [claim, identity] = [claimIn(event), unpackIdentity(event.identity)];
  const seat = claim && room.seats.get(claim.player);
  const refuse = (error: TickwireError): void => turnAway(room, event.player, error);
  if (room.isMoving) return refuse(new TickwireError("RESUME_FAILED", "the room is being saved away"));
  const isTheirs = seat?.isHeld && seat.tokenHash === claim?.tokenHash && isSameIdentity(seat.identity, identity);
  if (!seat || !isTheirs) return refuse(new TickwireError("NO_SUCH_ROOM", "the seat is gone"));
  // A checkpoint may have an earlier turn than the page, but never a later one than the page that has the seat.
  if (claim.turn !== 0 && claim.turn < seat.turn) return refuse(replaced());
  seat.turn = claim.turn || seat.turn + 1;
  seat.rejoin(event.player, identity, replaced());
}

function claimIn({ seat }: { seat: string }): { tokenHash: string; player: number; turn: number } | undefined {
  try {
    const { token, ...rest } = readSeatClaim(new Reader(fromBase64(seat), ENCODING));
    return { tokenHash: hash("sha256", token), ...rest };
  } catch {
    return undefined;
  }
}

/** An account's other members, such as its name or a fresh ticket, may have changed. */
function isSameIdentity(a: unknown, b: unknown): boolean {
  const keyOf = (identity: unknown): unknown => (identity as { id?: unknown } | undefined)?.id ?? identity;
  return isDeepStrictEqual(keyOf(a), keyOf(b));
}

function replaced(): TickwireError {
  return new TickwireError("REPLACED", "another tab has taken the seat");
}
