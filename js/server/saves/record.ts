// The host's part of a save, as docs/stored-format.md has it. Every later release must read what this one writes.
import { DefaultDeserializer, serialize } from "node:v8";
import { describe, fail } from "../../codec/error.ts";
import type { HostedRoom } from "../hosted-room.ts";
import type { Occupant, Seat } from "../seat.ts";
import type { SavedTimers } from "../timers.ts";
import { findUnsavable } from "./plain-data.ts";

/** The room's clock, which is kept apart so that all else can be seen not to have changed. */
const TIME_BYTES = 8;

/** @internal */
export interface SavedRoom {
  version: number;
  history: number;
  state: unknown;
  meta: object;
  isLocked: boolean;
  random: { seed: Uint8Array; count: number };
  timers: SavedTimers;
  seats: SavedSeat[];
}

/** @internal */
export interface SavedSeat extends Occupant {
  turn: number;
  awaySince: number | undefined;
  /** Its "join" or its "leave" had not finished, or it had been kicked. */
  isLeaving: boolean;
  /** These two are in a room's last save alone. */
  pilot?: { claim: number | undefined; predictions: number };
  unhandled?: { cmd: number; seq: number; claim: number | undefined; body: Uint8Array }[];
}

/** @internal */
export function seatsToSave({ seats }: HostedRoom): Seat[] {
  return [...seats.values()].filter(({ stage }) => stage !== "waiting");
}

/**
 * All but the time. It throws `SAVE_FAILED` for what V8 refuses.
 * @internal
 */
export function encodeRoom(hosted: HostedRoom, isLast: boolean): Buffer {
  const { room, version, history, isLocked, random, timers, origin } = hosted;
  const saved: SavedRoom = {
    version,
    history,
    state: room.state,
    meta: { ...room.meta },
    isLocked,
    random: { seed: random.seed, count: random.count },
    timers: timers.save(origin),
    seats: seatsToSave(hosted).map((seat) => ({ ...describeSeat(seat), ...(isLast && handOver(seat)) })),
  };
  try {
    return serialize(saved);
  } catch (cause) {
    checkState(hosted, true);
    fail("SAVE_FAILED", `the state cannot be saved: ${describe(cause)}`);
  }
}

/** @internal */
export function checkState({ room }: HostedRoom, findsProxies = false): void {
  const found = findUnsavable(room.state, findsProxies);
  if (found) fail("SAVE_FAILED", `state${found}, which cannot be saved: keep it in a variable of setup`);
}

/** @internal */
export function withTime(time: number, encoded: Buffer): Buffer {
  const head = Buffer.alloc(TIME_BYTES);
  head.writeDoubleBE(time);
  return Buffer.concat([head, encoded]);
}

/** @internal */
export function decodeRoom(body: Buffer): SavedRoom & { time: number } {
  const reader = new CopyingDeserializer(body.subarray(TIME_BYTES));
  reader.readHeader();
  return { ...(reader.readValue() as SavedRoom), time: body.readDoubleBE() };
}

/** Node's own gives typed arrays whose `buffer` is the whole record. */
class CopyingDeserializer extends DefaultDeserializer {
  _readHostObject(): ArrayBufferView {
    // @ts-expect-error -- Node documents it, but its types lack it
    // eslint-disable-next-line @typescript-eslint/no-unsafe-call -- as above
    const view = super._readHostObject() as ArrayBufferView;
    const copy = view.buffer.slice(view.byteOffset, view.byteOffset + view.byteLength);
    return Buffer.isBuffer(view) ? Buffer.from(copy) : (Reflect.construct(view.constructor, [copy]) as ArrayBufferView);
  }
}

function describeSeat({ id, player, identity, tokenHash, turn, awaySince, isHeld }: Seat): SavedSeat {
  return { id, isSpectator: player.isSpectator, identity, tokenHash, turn, awaySince, isLeaving: !isHeld };
}

function handOver({ session, unhandled }: Seat): Pick<SavedSeat, "pilot" | "unhandled"> {
  const pilot = session?.pilot;
  return {
    pilot: pilot && { claim: pilot.claim, predictions: pilot.predictions },
    unhandled: unhandled.map(([sender, { cmd, seq, claim, body }]) => {
      return { cmd, seq: sender === session ? seq : 0, claim, body: body.readBytes(body.bytesAvailable) };
    }),
  };
}
