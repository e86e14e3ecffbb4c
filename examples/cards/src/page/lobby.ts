import { Lobby, TickwireError, type ErrorCode, type Room } from "tickwire/rooms";
import type { StateView } from "tickwire/protocol";
import { Eights } from "../shared.ts";

export type Table = Room<typeof Eights>;
export type State = StateView<typeof Eights>;

/** What the visitor has chosen. `id` is new for each try. */
export interface Visit {
  id: string;
  action: "create" | "join" | "spectate";
  name: string;
  code: string;
}

const lobby = new Lobby(Eights, { url: location.origin });

export function enter({ action, name, code }: Visit): Promise<Table> {
  return action === "create" ? lobby.create({ name }) : lobby[action](code, { name });
}

const WORDS: Partial<Record<ErrorCode, string>> = {
  NO_SUCH_ROOM: "No table has that code.",
  ROOM_FULL: "That table is full, but you can watch.",
  ROOM_LOCKED: "They are in the middle of a round, but you can watch.",
  OUTDATED: "The game has been updated. Reload the page.",
  SHUTTING_DOWN: "The server has closed.",
};

export function explain(error: Error): string {
  return (error instanceof TickwireError && WORDS[error.code]) || error.message;
}
