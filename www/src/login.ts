import { type Client, Receiver } from "tickwire";
import { Cmd } from "./protocol.ts";
import type { Session } from "./world.ts";

/** How a login can end. */
export interface LoginOutcomes {
  accepted: (session: Session) => void;
  refused: (reason: string) => void;
}

/** The login scene's commands: it answers the server's "ready" with the name, and reports the verdict. */
export function loginReceiver(client: Client, name: string, { accepted, refused }: LoginOutcomes): Receiver {
  let sizes = { arenaRadius: 0, ballRadius: 0 };
  return new Receiver("login")
    .handle(Cmd.ready, (r) => {
      sizes = { arenaRadius: r.readFloat(), ballRadius: r.readFloat() };
      client.send(Cmd.login, (w) => w.writeUTF(name));
    })
    .handle(Cmd.loginRefused, (r) => refused(r.readUTF()))
    .handle(Cmd.loggedIn, (r) => accepted({ ...sizes, ownId: r.readInt() }));
}
