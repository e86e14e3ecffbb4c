import type { ReactNode } from "react";

export function Avatar({ id, name }: { id: number; name: string }): ReactNode {
  return (
    <span className="avatar" style={{ background: `hsl(${id * 97} 55% 68%)` }} aria-hidden>
      {Array.from(name)[0]}
    </span>
  );
}
