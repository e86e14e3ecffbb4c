// Takes a player's packet to the game's handler, and its outcome back.
import { TickwireError } from "../codec/error.ts";
import type { Reader } from "../codec/reader.ts";
import { FAILED, FIRST_GAME_CMD, readBody, writeBody, writeFailed, type Command, type Wire } from "../protocol/wire.ts";
import { newWriter } from "./commands.ts";
import type { HostedRoom } from "./hosted-room.ts";
import type { Seat } from "./seat.ts";
import type { Session } from "./session.ts";

/** @internal */
export interface Packet {
  readonly cmd: number;
  readonly seq: number;
  readonly body: Reader;
  /** The time that its player had last drawn. */
  readonly claim: number | undefined;
}

/** @internal */
export interface Message {
  readonly command: Command;
  readonly value: unknown;
}

/** @internal */
export function readMessage({ commands }: Wire, { cmd, body }: Packet): Message | TickwireError {
  const command = commands[cmd - FIRST_GAME_CMD];
  if (!command?.isToRoom) return new TickwireError("BAD_MESSAGE", `toRoom has no command ${cmd}`);
  try {
    return { command, value: readBody(body, command.type) };
  } catch (error) {
    return new TickwireError("BAD_MESSAGE", (error as Error).message);
  }
}

/**
 * The answer goes to the session that asked, since a later one gives the same numbers to other requests.
 * @internal
 */
export function dispatch(
  room: HostedRoom,
  seat: Seat,
  session: Session | undefined,
  { seq, claim }: Packet,
  { command: { name, cmd, reply }, value }: Message,
): Promise<void> | undefined {
  const refuse = (error: TickwireError): void =>
    session?.send(FAILED, seq, writeFailed(newWriter(), { about: cmd, error }));
  const handler = room.handlers.get(name);
  if (seat.player.isSpectator && !handler?.spectators) {
    refuse(new TickwireError("FORBIDDEN", `a spectator cannot send "${name}"`));
    return undefined;
  }
  if (!handler) {
    const error = new TickwireError("UNKNOWN_COMMAND", `the room has no handler for "${name}"`);
    // Once, since a player can cause it at will.
    room.reportOnce(`"${name}"`, error);
    refuse(error);
    return undefined;
  }
  const what = (): string => room.describe(`the handler of "${name}"`);
  return room.run(() => room.actFor(seat, claim, () => handler.run(seat.player, value)), {
    what,
    done: (result) => {
      if (seq !== 0) session?.send(cmd, seq, reply ? writeBody(newWriter(), reply, result) : newWriter());
    },
    failed: (thrown) => refuse(room.supervisor.explain(what(), thrown, "REQUEST_FAILED")),
  });
}
