import { useState, type ReactNode } from "react";
import type { Table } from "./lobby.ts";

interface Props {
  room: Table;
  spectators: number;
  onLeave: () => void;
}

export function Header({ room, spectators, onLeave }: Props): ReactNode {
  const [isCopied, setCopied] = useState(false);
  const copy = (): void =>
    void navigator.clipboard.writeText(`${location.origin}/#${room.code}`).then(() => setCopied(true));

  return (
    <header>
      <strong className="code">{room.code}</strong>
      {isSecureContext && <button onClick={copy}>{isCopied ? "Copied" : "Invite"}</button>}
      <span className="watching">{spectators > 0 && `${spectators} watching`}</span>
      <button onClick={onLeave}>Leave</button>
    </header>
  );
}
