// What the monitor's page asks its server.

/** `/api/rooms?search=TEXT` */
export interface Overview {
  /** The server's clock. */
  time: number;
  roomCount: number;
  playerCount: number;
  /** Those that fit the search, fullest first, and not all of them if there are many. */
  rooms: RoomSummary[];
}

export interface RoomSummary {
  /** Its kind and code, which stay the same across a restart. */
  key: string;
  kind: string;
  code: string;
  players: number;
  away: number;
  spectators: number;
  isLocked: boolean;
  /** In milliseconds, as are the ticks. */
  age: number;
  tick?: { median: number; longest: number };
  /** In bytes so far. */
  received: number;
  sent: number;
}

/** `/api/room?key=KEY` */
export interface RoomDetail {
  players: { id: number; status: string; identity: string }[];
  state: string;
}
