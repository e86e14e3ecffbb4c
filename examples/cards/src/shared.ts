// What the room and the page agree on: the protocol, and which card may be played.
import { array, enumOf, int, map, optional, protocol, string, type Infer } from "tickwire/protocol";

export const SUITS = ["spades", "hearts", "clubs", "diamonds"] as const;
export const SEATS = 4;
export const TURN_MILLIS = 20_000;
export const WILD_RANK = 8;

const suit = enumOf(...SUITS);
const card = { rank: int(1, 13), suit };

export type Suit = Infer<typeof suit>;
export type Card = Infer<typeof card>;

export const Eights = protocol("eights", {
  join: { name: string(16) },
  toRoom: { ready: { on: "bool" }, play: { card, wish: optional(suit) }, draw: {} },
  state: {
    phase: enumOf("waiting", "playing"),
    players: map("u32", { name: "string", ready: "bool", away: "bool", cards: "u8", wins: "u16" }),
    hands: map("u32", array(card)),
    spectators: "u8",
    /** `suit` is the one to follow, which after an eight is its player's wish. */
    pile: optional({ top: card, suit }),
    turn: optional({ player: "u32", endsAt: "f64" }),
    winner: optional("string"),
    news: "string",
  },
});

export function fits(card: Card, pile: { top: Card; suit: Suit }): boolean {
  return card.rank === WILD_RANK || card.rank === pile.top.rank || card.suit === pile.suit;
}

export function rankName(rank: number): string {
  return { 1: "A", 11: "J", 12: "Q", 13: "K" }[rank] ?? String(rank);
}
