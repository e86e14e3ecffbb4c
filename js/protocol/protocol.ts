import { tagOf } from "../codec/encoding.ts";
import { describe, fail, TickwireError } from "../codec/error.ts";
import { FieldType, recordOf, type Fields } from "../codec/fields.ts";
import { message, type MessageType } from "../codec/message.ts";
import type { Member } from "../codec/schema.ts";
import { finite } from "./fields.ts";
import { fingerprint } from "./fingerprint.ts";
import { tableOf } from "./state.ts";
import { FIRST_GAME_CMD, type Command, type Wire } from "./wire.ts";

/** Messages by their names, each with its fields. */
export type Messages = Readonly<Record<string, Fields>>;

/** All that the two ends of a game say to each other. Each part is optional. */
export interface Declaration {
  /** What a new room is made with. */
  readonly options?: Fields;
  /** What the lobby lists rooms with, and filters them by. */
  readonly meta?: Fields;
  /** What a player joins with. */
  readonly join?: Fields;
  /** What a player sends, or requests. */
  readonly toRoom?: Messages;
  /** What answers a request, by the name that it has in `toRoom`. */
  readonly replies?: Messages;
  /** What a room sends. */
  readonly toPlayer?: Messages;
  /** The members of `room.state` that players' pages follow. */
  readonly state?: Fields;
  /** What a player's controls say in one step of an action game. */
  readonly input?: Fields;
}

/** A game's declaration, as {@link protocol} has checked it. */
export interface Protocol<D extends Declaration = Declaration> {
  /** Names the kind of room, on the server and in its address. */
  readonly name: string;
  /** As it was given. */
  readonly declaration: D;
  /** @internal */
  readonly wire: Wire;
}

const PARTS = ["options", "meta", "join", "toRoom", "replies", "toPlayer", "state", "input"];
/** A member's place is one byte. */
const MAX_META_MEMBERS = 255;

/** Declares a game once, for its rooms and its pages. */
export function protocol<const D extends Declaration>(name: string, declaration: D): Protocol<D> {
  if (typeof name !== "string" || !/^[\p{L}\p{N}_-][^/\p{C}]{0,63}$/u.test(name)) {
    fail("BAD_ARGUMENT", `a protocol's name is a word of up to 64 characters, with no "/": ${describe(name)} is not`);
  }
  for (const [part] of entriesOf(declaration, name)) {
    if (!PARTS.includes(part)) fail("BAD_ARGUMENT", `${name} has no part "${part}": there are ${PARTS.join(", ")}`);
  }
  return { name, declaration, wire: layOut(declaration) };
}

function layOut(declaration: Declaration): Wire {
  const single = (part: "options" | "meta" | "join" | "input"): Member[] =>
    fromPlayer(membersOf(declaration[part] ?? {}, part));
  const several = (part: "toRoom" | "replies" | "toPlayer"): [string, readonly Member[]][] =>
    entriesOf(declaration[part] ?? {}, part).map(([name, fields]) => {
      // On a client, numbers are the commands of the lobby's own packets.
      if (/^(-?\d+)?$/.test(name)) fail("BAD_ARGUMENT", `"${name}" cannot be the name of a message`);
      return [name, membersOf(fields, `${part}.${name}`)];
    });
  const [options, meta, join, input] = [single("options"), single("meta"), single("join"), single("input")];
  const [toRoom, replies, toPlayer] = [several("toRoom"), several("replies"), several("toPlayer")];
  const state = membersOf(declaration.state ?? {}, "state");

  if (meta.length > MAX_META_MEMBERS) fail("BAD_ARGUMENT", `meta has at most ${MAX_META_MEMBERS} members`);
  for (const [name] of replies) {
    if (!toRoom.some(([asked]) => asked === name)) fail("BAD_ARGUMENT", `replies.${name} answers nothing in toRoom`);
  }

  let cmd = FIRST_GAME_CMD;
  const requests = toRoom.map(([name, members]): Command => {
    const reply = replies.find(([answered]) => answered === name)?.[1];
    const type = typeOf(name, fromPlayer(members));
    return { name, cmd: cmd++, isToRoom: true, type, reply: reply && typeOf(`the reply to ${name}`, reply) };
  });
  const news = toPlayer.map(([name, members]): Command => {
    return { name, cmd: cmd++, isToRoom: false, type: typeOf(name, members), reply: undefined };
  });
  return {
    fingerprint: fingerprint({ options, meta, join, toRoom, replies, toPlayer, state, input }),
    options: typeOf("options", options),
    join: typeOf("join", join),
    meta: meta.map((member) => ({ name: member.name, type: typeOf("meta", [member]) })),
    toRoom: new Map(requests.map((command) => [command.name, command])),
    toPlayer: new Map(news.map((command) => [command.name, command])),
    commands: [...requests, ...news],
    state: state.map(tableOf),
    input: input.length > 0 ? typeOf("input", input) : undefined,
  };
}

function entriesOf(record: unknown, what: string): [string, unknown][] {
  if (tagOf(record) !== "[object Object]") fail("BAD_ARGUMENT", `${what} must be declared as an object`);
  return Object.entries(record as object);
}

function membersOf(fields: unknown, what: string): readonly Member[] {
  try {
    return recordOf(fields).members;
  } catch (error) {
    throw error instanceof TickwireError ? new TickwireError(error.code, `${what}: ${error.message}`) : error;
  }
}

function fromPlayer(members: readonly Member[]): Member[] {
  return members.map(({ name, schema }) => ({ name, schema: finite(schema) }));
}

function typeOf(name: string, members: readonly Member[]): MessageType<unknown> {
  const type = message(
    name,
    name,
    Object.fromEntries(members.map(({ name, schema }) => [name, new FieldType(schema)])),
  );
  if (members.length > 0) return type;
  const write = (_: unknown, value: unknown): void => {
    // Most likely the next argument, such as a broadcast's `except`, which must not be lost.
    const [key] = Object.keys(Object(value) as object);
    if (key !== undefined)
      fail("BAD_ARGUMENT", `${name} has no fields, but got "${key}": pass {} ahead of any options`);
  };
  return { name, cmd: name, read: () => ({}), write };
}
