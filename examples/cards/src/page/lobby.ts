import { Lobby, TickwireError, type ErrorCode, type Room } from "tickwire/rooms";
import type { StateView } from "tickwire/protocol";
import { Eights } from "../shared.ts";

export type Table = Room<typeof Eights>;
export type State = StateView<typeof Eights>;

/** What the visitor has chosen. `id` is new for each try. */
export interface Visit {
  id: string;
  action: "rejoin" | "create" | "join" | "spectate";
  name: string;
  code: string;
}

const lobby = new Lobby(Eights, { url: location.origin });

/** A page starts by looking for the seat that it had. An invitation's link has the code after its `#`. */
export const FIRST_VISIT: Visit = { id: "first", action: "rejoin", name: "", code: location.hash.slice(1) };

export async function enter(visit: Visit): Promise<Table | undefined> {
  const table = await ask(visit);
  if (table) history.replaceState(null, "", `#${table.code}`);
  return table;
}

function ask({ action, name, code }: Visit): Promise<Table | undefined> {
  if (action === "rejoin") return lobby.rejoin(code);
  return action === "create" ? lobby.create({ name }) : lobby[action](code, { name });
}

const WORDS: Partial<Record<ErrorCode, string>> = {
  NO_SUCH_ROOM: "No table has that code.",
  ROOM_FULL: "That table is full, but you can watch.",
  ROOM_LOCKED: "They are in the middle of a round, but you can watch.",
  OUTDATED: "The game has been updated. Reload the page.",
  REPLACED: "You are playing in another tab.",
};

export function explain(error: Error): string {
  return (error instanceof TickwireError && WORDS[error.code]) || error.message;
}
