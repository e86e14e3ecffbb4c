// What a room and its players send each other, as docs/protocol.md has it. The lobby's half is crates/server/src/lobby.
import { describe, fail, TickwireError, type ErrorCode } from "../codec/error.ts";
import type { MessageType } from "../codec/message.ts";
import type { Reader } from "../codec/reader.ts";
import type { Writer } from "../codec/writer.ts";
import type { Protocol } from "./protocol.ts";
import type { Table } from "./state.ts";

/** @internal */
export const ENCODING = { strings: "dotnet" } as const;
/** @internal */
export const JOINED = 0;
/** @internal */
export const FAILED = 1;
/** @internal */
export const LIST = 2;
/** @internal */
export const LEAVE = 3;
/** @internal */
export const STATE = 4;
/** @internal */
export const STATE_PIECE = 5;
/** @internal */
export const INPUT = 6;
/** @internal */
export const PREDICT = 7;
/** @internal */
export const OWN = 8;
/** @internal */
export const SEEN = 9;
/** @internal */
export const FIRST_GAME_CMD = 16;
/** @internal */
export const MAX_BODY = 1 << 20;

/**
 * How a protocol's values become bytes.
 * @internal
 */
export interface Wire {
  readonly fingerprint: bigint;
  readonly options: MessageType<unknown>;
  readonly join: MessageType<unknown>;
  /** Each type is that of an object with the one member. */
  readonly meta: readonly { name: string; type: MessageType<unknown> }[];
  readonly toRoom: ReadonlyMap<string, Command>;
  readonly toPlayer: ReadonlyMap<string, Command>;
  /** From `FIRST_GAME_CMD` on. */
  readonly commands: readonly Command[];
  readonly state: readonly Table[];
  readonly input: MessageType<unknown> | undefined;
}

/** @internal */
export interface Command {
  readonly name: string;
  readonly cmd: number;
  readonly isToRoom: boolean;
  readonly type: MessageType<unknown>;
  readonly reply: MessageType<unknown> | undefined;
}

/**
 * A session's first packet. It comes again when the room has been restored.
 * @internal
 */
export interface Joined {
  player: number;
  code: string;
  /** What the server's clock read when the room's read 0. */
  origin: number;
  /** The room's clock. */
  time: number;
  /** How many inputs the room runs in a second, or 0. */
  inputHz: number;
  /** How many pages have had the seat. */
  turn: number;
  /** It changes when the room goes back to a checkpoint. */
  history: number;
}

/**
 * Why a request, a message or the whole session failed.
 * @internal
 */
export interface Failed {
  /** The command of what failed, or 0 if the session ends. */
  about: number;
  error: TickwireError;
}

/** @internal */
export function wireOf(protocol: unknown): Wire {
  return (protocol as Partial<Protocol> | null | undefined)?.wire ?? fail("BAD_ARGUMENT", "expected a protocol()");
}

/** @internal */
export function commandOf(wire: Wire, direction: "toRoom" | "toPlayer", name: unknown): Command {
  return wire[direction].get(name as string) ?? fail("BAD_ARGUMENT", `${direction} declares no "${describe(name)}"`);
}

/**
 * A value with no fields, or with optional ones alone, may be left out.
 * @internal
 */
export function writeBody(writer: Writer, type: MessageType<unknown>, value: unknown): Writer {
  type.write(writer, value ?? {});
  if (writer.length > MAX_BODY) {
    fail("PACKET_TOO_LARGE", `${type.name} has ${writer.length} bytes, of at most ${MAX_BODY}`, type.cmd);
  }
  return writer;
}

/** @internal */
export function readBody(reader: Reader, type: MessageType<unknown>): unknown {
  const value = type.read(reader);
  if (reader.bytesAvailable > 0) fail("BAD_MESSAGE", `${type.name} goes on after its last field`, type.cmd);
  return value;
}

/** @internal */
export function writeJoined(writer: Writer, { player, code, origin, time, inputHz, turn, history }: Joined): Writer {
  writer.writeVarint(player).writeUTF(code).writeDouble(origin).writeDouble(time).writeDouble(inputHz);
  return writer.writeVarint(turn).writeVarint(history);
}

/** @internal */
export function readJoined(reader: Reader): Joined {
  return {
    player: reader.readVarint(),
    code: reader.readUTF(),
    origin: reader.readDouble(),
    time: reader.readDouble(),
    inputHz: reader.readDouble(),
    turn: reader.readVarint(),
    history: reader.readVarint(),
  };
}

/** @internal */
export function writeFailed(writer: Writer, { about, error }: Failed): Writer {
  writer.writeVarint(about).writeUTF(error.code);
  return writer.writeUTF(String(error.serverCode ?? "")).writeUTF(error.message);
}

/** @internal */
export function readFailed(reader: Reader, { commands }: Wire): Failed {
  const [about, code, serverCode] = [reader.readVarint(), reader.readUTF() as ErrorCode, reader.readUTF()];
  const error = new TickwireError(code, reader.readUTF(), { cmd: commands[about - FIRST_GAME_CMD]?.name });
  return { about, error: serverCode ? Object.assign(error, { serverCode }) : error };
}
