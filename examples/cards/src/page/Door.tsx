import { useState, type ReactNode } from "react";
import { SUITS } from "../shared.ts";
import { Face } from "./Card.tsx";
import type { Visit } from "./lobby.ts";

interface Props {
  last: Visit | undefined;
  isBusy: boolean;
  problem: string | undefined;
  onEnter: (visit: Visit) => void;
}

/** The first screen. */
export function Door({ last, isBusy, problem, onEnter }: Props): ReactNode {
  const [name, setName] = useState(last?.name ?? "");
  const [code, setCode] = useState(last?.code ?? "");
  const enter = (action: Visit["action"]): void => onEnter({ id: String(Math.random()), action, name, code });

  return (
    <form
      className="door"
      onSubmit={(event) => {
        event.preventDefault();
        enter(code ? "join" : "create");
      }}
    >
      <div className="fan" aria-hidden>
        {SUITS.map((suit) => (
          <Face key={suit} card={{ rank: 8, suit }} />
        ))}
      </div>
      <h1>Eights</h1>
      <p>Follow the suit or the rank. Eights are wild. The first with no cards wins.</p>
      <fieldset disabled={isBusy}>
        <label>
          Your name
          <input value={name} maxLength={16} autoComplete="nickname" onChange={({ target }) => setName(target.value)} />
        </label>
        <button
          type={code ? "button" : "submit"}
          className={code ? "" : "primary"}
          onClick={code ? () => enter("create") : undefined}
        >
          New table
        </button>
        <label>
          Or a friend’s code
          <input
            className="code"
            value={code}
            autoCapitalize="characters"
            autoComplete="off"
            onChange={({ target }) => setCode(target.value)}
          />
        </label>
        <div className="pair">
          <button className={code ? "primary" : ""} disabled={!code}>
            Join
          </button>
          <button type="button" disabled={!code} onClick={() => enter("spectate")}>
            Watch
          </button>
        </div>
      </fieldset>
      <p className="problem" role="alert">
        {problem}
      </p>
    </form>
  );
}
