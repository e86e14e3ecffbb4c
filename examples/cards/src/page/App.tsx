import { useState, type ReactNode } from "react";
import { useRoom } from "tickwire/react";
import { Door } from "./Door.tsx";
import { Game } from "./Game.tsx";
import { Header } from "./Header.tsx";
import { enter, explain, FIRST_VISIT, type Visit } from "./lobby.ts";
import { Waiting } from "./Waiting.tsx";

export function App(): ReactNode {
  const [visit, setVisit] = useState<Visit | undefined>(FIRST_VISIT);
  const { status, room, state, error } = useRoom(visit?.id, () => enter(visit as Visit));

  if (!room || status === "closed") {
    return <Door last={visit} isBusy={status === "joining"} problem={error && explain(error)} onEnter={setVisit} />;
  }
  return (
    <main className="table">
      <Header room={room} spectators={state.spectators} onLeave={() => setVisit(undefined)} />
      {status === "reconnecting" && (
        <p className="banner" role="status">
          Reconnecting…
        </p>
      )}
      {state.phase === "playing" ? <Game room={room} state={state} /> : <Waiting room={room} state={state} />}
    </main>
  );
}
