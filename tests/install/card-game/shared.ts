import { int, protocol, string } from "tickwire/protocol";

export const Cards = protocol("cards", {
  join: { name: string(24) },
  toRoom: { play: { card: int(1, 13) } },
  replies: { play: { turn: "u32" } },
  toPlayer: { played: { name: "string", card: "u8" } },
});
