// A room's packets, as a client's codec. The game's commands go by their names, and so the inspector shows those.
import type { Codec, Packet } from "../client/codec.ts";
import { fail, type TickwireError } from "../codec/error.ts";
import type { Reader } from "../codec/reader.ts";
import type { Writer } from "../codec/writer.ts";
import {
  commandOf,
  ENCODING,
  FAILED,
  FIRST_GAME_CMD,
  JOINED,
  INPUT,
  LIST,
  MAX_BODY,
  OWN,
  readBody,
  readFailed,
  STATE,
  STATE_PIECE,
  writeBody,
  type Wire,
} from "../protocol/wire.ts";
import { newWriter } from "./core.ts";
import type { Update } from "./state/mirror.ts";

/** Three varints. */
const MAX_HEADER = 15;
/** The flags in an update's `seq`. */
const [WANTS_ACK, IS_FIRST] = [1, 2];

/**
 * Takes the packets that are about the session itself, as they arrive.
 * @internal
 */
export interface SessionListener {
  /** Takes the body of the packet that says "joined", or of the list. Returns what to dispatch for it, if anything. */
  answered(body: Reader): unknown;
  /** The session is about to end for this cause. */
  failed(error: TickwireError): void;
}

/** @internal */
export function roomCodec(wire: Wire, session: SessionListener): Codec {
  const pieces: Uint8Array[] = [];
  return {
    ...ENCODING,
    numbered: true,
    maxPacket: MAX_BODY + MAX_HEADER,
    split: (start) => start.readVarint(),
    decode: (frame) =>
      decode(wire, session, pieces, typeof frame === "string" ? fail("BAD_MESSAGE", "a room sends no text") : frame),
    encode({ cmd: name, seq = 0, body: value }) {
      const command = typeof name === "number" ? undefined : commandOf(wire, "toRoom", name);
      const head = newWriter()
        .writeVarint(command?.cmd ?? (name as number))
        .writeVarint(seq);
      const body = command ? writeBody(newWriter(), command.type, value) : writeOwn(wire, name, value);
      return newWriter()
        .writeVarint(head.length + body.length)
        .writeBytes(head)
        .writeBytes(body);
    },
  };
}

/** The body of a packet that is not the game's. An input comes as its value, so that the inspector shows its fields. */
function writeOwn({ input }: Wire, cmd: unknown, value: unknown): Writer {
  return cmd === INPUT && input ? writeBody(newWriter(), input, value) : ((value as Writer | undefined) ?? newWriter());
}

function decode(wire: Wire, session: SessionListener, pieces: Uint8Array[], frame: Reader): Packet | undefined {
  const [, cmd, seq] = [frame.readVarint(), frame.readVarint(), frame.readVarint()];
  if (cmd === JOINED || cmd === LIST) {
    const body = session.answered(frame);
    return body === undefined ? undefined : { cmd, body };
  }
  if (cmd === FAILED) {
    const { about, error } = readFailed(frame, wire);
    if (about !== 0)
      return seq === 0 ? { cmd, body: error } : { cmd: `${error.cmd} (refused)`, seq, error, body: error };
    session.failed(error);
    return undefined;
  }
  if (cmd === STATE || cmd === STATE_PIECE) {
    pieces.push(frame.readBytes(frame.bytesAvailable));
    if (cmd === STATE_PIECE) return undefined;
    const [wantsAck, isFirst] = [(seq & WANTS_ACK) !== 0, (seq & IS_FIRST) !== 0];
    return { cmd, body: { bytes: join(pieces.splice(0)), wantsAck, isFirst } satisfies Update };
  }
  if (cmd === OWN) return { cmd, body: frame.readBytes(frame.bytesAvailable) };
  // A later server may say more about the session.
  if (cmd < FIRST_GAME_CMD) return undefined;
  const { name, isToRoom, type, reply } =
    wire.commands[cmd - FIRST_GAME_CMD] ?? fail("BAD_MESSAGE", `there is no command ${cmd}`);
  // Not under the bare name, which `toPlayer` may have too.
  return isToRoom
    ? { cmd: `${name} (reply)`, seq, body: reply && readBody(frame, reply) }
    : { cmd: name, body: readBody(frame, type) };
}

function join(pieces: Uint8Array[]): Uint8Array {
  const whole = new Uint8Array(pieces.reduce((size, piece) => size + piece.length, 0));
  let at = 0;
  for (const piece of pieces) {
    whole.set(piece, at);
    at += piece.length;
  }
  return whole;
}
