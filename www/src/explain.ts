import type { ReconnectingInfo, TickwireError } from "tickwire";

const PLAIN_WORDS: Partial<Record<TickwireError["code"], string>> = {
  CONNECT_TIMEOUT: "The server did not answer in time. Check your connection and try again.",
  CONNECT_FAILED: "The server could not be reached. Is it running?",
  ROOM_FULL: "This room is full. Try again when someone has left.",
  BAD_ROOM: "The server has no such room. Check the room's name in the address.",
};

/** Says in a player's words why a connection ended that they did not end themselves. */
export function explain(error: TickwireError | undefined): string {
  if (!error) return "The server closed the connection.";
  return PLAIN_WORDS[error.code] ?? `The connection was lost (${error.message}).`;
}

const OUTAGES: Partial<Record<TickwireError["code"], string>> = {
  HEARTBEAT_TIMEOUT: "The server has stopped answering.",
  CONNECT_TIMEOUT: "The server did not answer in time.",
  CONNECT_FAILED: "The server could not be reached.",
};

/** Says why the game has stopped, and what the client is doing about it. */
export function explainOutage({ error, attempt, delay }: ReconnectingInfo): string {
  const cause = (error && OUTAGES[error.code]) ?? "The connection was lost.";
  return `${cause} Reconnecting: attempt ${attempt}, after a wait of ${(delay / 1000).toFixed(1)} s.`;
}
