import { SUITS, type Card } from "./shared.ts";

/** In a random order: all the cards but those in `use`. */
export function shuffledDeck(random: () => number, use: Card[] = []): Card[] {
  const all = SUITS.flatMap((suit) => Array.from({ length: 13 }, (_, index) => ({ rank: index + 1, suit })));
  const deck: Card[] = [];
  for (const card of all) {
    if (!use.some((used) => isSame(used, card))) deck.splice(Math.floor(random() * (deck.length + 1)), 0, card);
  }
  return deck;
}

export function isSame(a: Card, b: Card): boolean {
  return a.rank === b.rank && a.suit === b.suit;
}

export function sortHand(hand: Card[]): void {
  hand.sort((a, b) => SUITS.indexOf(a.suit) - SUITS.indexOf(b.suit) || a.rank - b.rank);
}
