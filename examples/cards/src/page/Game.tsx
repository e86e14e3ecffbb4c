import { useEffect, useRef, type ReactNode } from "react";
import { TURN_MILLIS } from "../shared.ts";
import { Avatar } from "./Avatar.tsx";
import { Face, Sign } from "./Card.tsx";
import { Hand } from "./Hand.tsx";
import type { State, Table } from "./lobby.ts";

export function Game({ room, state: { players, hands, pile, turn, news } }: { room: Table; state: State }): ReactNode {
  if (!pile || !turn) return null;
  const hand = hands.get(room.playerId);
  const isMyTurn = turn.player === room.playerId;

  return (
    <>
      <ul className="others">
        {[...players]
          .filter(([id]) => id !== room.playerId)
          .map(([id, { name, cards, away }]) => (
            <li key={id} className={id === turn.player ? "active" : ""}>
              <Avatar id={id} name={name} />
              <span className="name">{name}</span>
              <span className="backs" aria-hidden>
                {Array.from({ length: Math.min(cards, 8) }, (_, index) => (
                  <span key={index} className="card back" />
                ))}
              </span>
              <small>{away ? "away" : cards === 1 ? "last card!" : `${cards} cards`}</small>
            </li>
          ))}
      </ul>
      <section className="middle">
        <div className="piles">
          <button className="card back" disabled={!isMyTurn} onClick={() => room.send("draw")}>
            Draw
          </button>
          <Face key={`${pile.top.rank} ${pile.top.suit}`} card={pile.top} />
          {pile.suit !== pile.top.suit && (
            <span className="wish" title={`Follow ${pile.suit}`}>
              <Sign suit={pile.suit} />
            </span>
          )}
        </div>
        <p aria-live="polite">{news}</p>
      </section>
      <section className={isMyTurn ? "mine active" : "mine"}>
        <h2>{isMyTurn ? "Your turn" : `${players.get(turn.player)?.name ?? ""}’s turn`}</h2>
        <Countdown room={room} endsAt={turn.endsAt} />
        {hand ? (
          <Hand key={turn.endsAt} room={room} hand={hand} pile={pile} isMyTurn={isMyTurn} />
        ) : (
          <p>You are watching. Hands are hidden.</p>
        )}
      </section>
    </>
  );
}

/** The room's clock is the same on both ends, so only the turn's end is sent. */
function Countdown({ room, endsAt }: { room: Table; endsAt: number }): ReactNode {
  const bar = useRef<HTMLSpanElement>(null);
  useEffect(() => {
    const animation = bar.current?.animate({ scale: ["1 1", "0 1"] }, { duration: TURN_MILLIS, fill: "both" });
    if (animation) animation.currentTime = room.now() - (endsAt - TURN_MILLIS);
    return () => animation?.cancel();
  }, [room, endsAt]);
  return (
    <span className="countdown">
      <span ref={bar} />
    </span>
  );
}
