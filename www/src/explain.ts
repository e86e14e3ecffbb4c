import type { ReconnectingInfo, TickwireError } from "tickwire";

const PLAIN_WORDS: Partial<Record<TickwireError["code"], string>> = {
  CONNECT_TIMEOUT: "The server did not answer in time. Check your connection and try again.",
  CONNECT_FAILED: "The server could not be reached. Is it running?",
  ROOM_FULL: "This room is full. Try again when someone has left.",
  BAD_ROOM: "The server has no such room. Check the room's name in the address.",
  SERVER_FULL: "The server is full. Try again in a while.",
  FORBIDDEN: "The server does not let players in from this page.",
  RATE_LIMITED: "This page sent more than the server allows, and was disconnected.",
  KICKED: "You were removed from the room.",
  TOO_SLOW: "Your connection could not keep up with the game.",
  IDLE_TIMEOUT: "The server heard nothing from you for too long.",
  ROOM_FAILED: "Something went wrong in this room. Try again.",
  SHUTTING_DOWN: "The server is shutting down. Try again in a while.",
  UPSTREAM_FAILED: "A service that the server needs is not answering. Try again in a while.",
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
  SHUTTING_DOWN: "The server is shutting down.",
};

/** Says why the game has stopped, and what the client is doing about it. */
export function explainOutage({ error, attempt, delay }: ReconnectingInfo): string {
  const cause = (error && OUTAGES[error.code]) ?? "The connection was lost.";
  return `${cause} Reconnecting: attempt ${attempt}, after a wait of ${(delay / 1000).toFixed(1)} s.`;
}
