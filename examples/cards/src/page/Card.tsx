import type { ReactNode } from "react";
import { rankName, type Card, type Suit } from "../shared.ts";

const SIGNS = { spades: "♠", hearts: "♥", clubs: "♣", diamonds: "♦" };

export function Sign({ suit }: { suit: Suit }): ReactNode {
  // The selector keeps phones from drawing an emoji.
  return <span className={suit}>{`${SIGNS[suit]}\ufe0e`}</span>;
}

export function Face({ card: { rank, suit } }: { card: Card }): ReactNode {
  return (
    <span className={`card ${suit}`} role="img" aria-label={`${rankName(rank)} of ${suit}`}>
      <span className="corner">
        {rankName(rank)}
        <Sign suit={suit} />
      </span>
      <Sign suit={suit} />
    </span>
  );
}
