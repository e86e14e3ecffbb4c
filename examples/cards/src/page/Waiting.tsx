import type { ReactNode } from "react";
import { SEATS } from "../shared.ts";
import { Avatar } from "./Avatar.tsx";
import type { State, Table } from "./lobby.ts";

/** Between rounds. */
export function Waiting({ room, state: { players, winner } }: { room: Table; state: State }): ReactNode {
  const me = players.get(room.playerId);

  return (
    <section className="waiting">
      <h2>{winner === undefined ? "Take a seat" : `${winner} wins!`}</h2>
      <p>{players.size < 2 ? "Share the code: it takes two to four." : "The round starts when everyone is ready."}</p>
      <ul>
        {[...players].map(([id, { name, ready, away, wins }]) => (
          <li key={id}>
            <Avatar id={id} name={name} />
            <span className="name">{name}</span>
            {wins > 0 && <span className="wins">★ {wins}</span>}
            <span className={ready ? "flag ready" : "flag"}>{away ? "away" : ready ? "ready" : "not ready"}</span>
          </li>
        ))}
        {Array.from({ length: SEATS - players.size }, (_, index) => (
          <li key={`free ${index}`} className="free">
            Free seat
          </li>
        ))}
      </ul>
      {me && (
        <button className={me.ready ? "" : "primary"} onClick={() => room.send("ready", { on: !me.ready })}>
          {me.ready ? "Wait a moment" : "I’m ready"}
        </button>
      )}
    </section>
  );
}
