import type { TickwireError } from "tickwire";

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
