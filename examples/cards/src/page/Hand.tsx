import { useState, type ReactNode } from "react";
import { fits, SUITS, WILD_RANK, type Card } from "../shared.ts";
import { Face, Sign } from "./Card.tsx";
import type { State, Table } from "./lobby.ts";

interface Props {
  room: Table;
  hand: readonly Card[];
  pile: NonNullable<State["pile"]>;
  isMyTurn: boolean;
}

export function Hand({ room, hand, pile, isMyTurn }: Props): ReactNode {
  const [eight, setEight] = useState<Card>();
  const play = (card: Card): unknown => (card.rank === WILD_RANK ? setEight(card) : room.send("play", { card }));

  return (
    <>
      {eight && (
        <div className="wishes" role="group" aria-label="Wish for a suit">
          {SUITS.map((wish) => (
            <button key={wish} aria-label={wish} onClick={() => room.send("play", { card: eight, wish })}>
              <Sign suit={wish} />
            </button>
          ))}
        </div>
      )}
      <div className="hand">
        {hand.map((card) => (
          <button
            key={`${card.rank} ${card.suit}`}
            disabled={!isMyTurn || !fits(card, pile)}
            onClick={() => play(card)}
          >
            <Face card={card} />
          </button>
        ))}
      </div>
    </>
  );
}
