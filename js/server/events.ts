// What the addon tells, as crates/server/src/host/events.rs has it. Bytes in JSON are in base64.
import { toEncoding } from "../codec/encoding.ts";
import { TickwireError, type ErrorCode } from "../codec/error.ts";
import { Reader, type Origin } from "../codec/reader.ts";
import { ENCODING } from "../protocol/wire.ts";

/** @internal */
export const PACKET = 0;
/** @internal */
export const JSON_RECORD = 1;
/** @internal */
export const PACKET_HEAD = 21;
/** @internal */
export const JSON_HEAD = 5;
/** @internal */
export const ORIGIN: Origin = { ...toEncoding(ENCODING), cmd: 0 };

/** @internal */
export interface Failure {
  code: ErrorCode;
  message: string;
}

/** @internal */
export type Entries = [place: number, value: string][];

/** @internal */
export interface Head {
  address: string;
  target: string;
  headers: [string, string][];
}

/** @internal */
export interface Save {
  body: string;
  isWhole: boolean;
  isSameProtocol: boolean;
  failures: number;
  seats: number[];
  sessions: number[];
}

/**
 * `player` is a session's number, which for a seat's first is the player's id.
 * @internal
 */
export type RoomEvent = { room: number } & (
  | {
      type: "join";
      player: number;
      isSpectator: boolean;
      identity: string | null;
      filter: Entries | null;
      join: string;
      seat: string;
    }
  | { type: "rejoin"; player: number; identity: string | null; seat: string }
  | { type: "giveWay"; seat: number | null }
  | { type: "saved"; call: number | null; error: Failure | null }
  | { type: "away" | "back"; player: number }
  | { type: "leave"; player: number; error: Failure | null }
  | { type: "unsaved" | "evict" | "vacated" }
);

/** @internal */
export type SocketEvent =
  | { type: "socketData"; socket: number; data: string }
  | { type: "socketClosed"; socket: number; code: number; reason: string };

/** @internal */
export type Event =
  | RoomEvent
  | SocketEvent
  | { type: "listening"; port: number; adminPort: number | null }
  | { type: "stopping"; patience: number }
  | { type: "stopped"; error: Failure | null }
  | { type: "open"; room: number; kind: string; code: string; meta: Entries; options: string }
  | { type: "restore"; room: number; kind: string; code: string; save: Save }
  | { type: "reserved"; room: number; call: number }
  | { type: "notReserved"; call: number; error: Failure }
  | { type: "admit"; call: number; kind: string; room: string | null; ticket: string | null; request: Head }
  | { type: "monitor"; call: number; target: string; traffic: [key: string, [received: number, sent: number]][] }
  | { type: "fetch"; call: number; method: string; request: Head; body: string };

/** @internal */
export type EventOf<Type extends Event["type"]> = Extract<Event, { type: Type }>;

/** @internal */
export interface Listener {
  packet(room: number, player: number, cmd: number, seq: number, body: Reader): void;
  event(event: Event): void;
}

/** @internal */
export function readEvents(batch: Buffer, listener: Listener): void {
  const view = new DataView(batch.buffer, batch.byteOffset, batch.length);
  for (let at = 0, end; at < batch.length; at = end) {
    if (batch[at] === PACKET) {
      end = at + PACKET_HEAD + view.getUint32(at + 17);
      const body = new Reader(view, ORIGIN, at + PACKET_HEAD, end);
      listener.packet(
        view.getUint32(at + 1),
        view.getUint32(at + 5),
        view.getUint32(at + 9),
        view.getUint32(at + 13),
        body,
      );
    } else {
      end = at + JSON_HEAD + view.getUint32(at + 1);
      listener.event(JSON.parse(batch.toString("utf8", at + JSON_HEAD, end)) as Event);
    }
  }
}

/** @internal */
export function errorOf({ code, message }: Failure): TickwireError {
  return new TickwireError(code, message);
}

/** @internal */
export function fromBase64(text: string): Buffer<ArrayBuffer> {
  return Buffer.from(text, "base64");
}
