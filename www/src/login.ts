import { type Link, Receiver } from "tickwire";
import { Cmd } from "./protocol.ts";
import type { Session } from "./world.ts";

/** How a login can end. */
export interface LoginOutcomes {
  accepted: (session: Session) => void;
  refused: (reason: string) => void;
}

/** Lets the server remove this page's last ball, whose seat it may still be keeping. */
const [pageKey = 0n] = crypto.getRandomValues(new BigUint64Array(1));

/** The login scene. Its receiver answers the server's "ready" with the name, and reports the verdict. */
export class Login {
  name = "";
  readonly receiver: Receiver;
  #attempt: { link: Link; done: () => void } | undefined;

  constructor({ accepted, refused }: LoginOutcomes) {
    let sizes = { arenaRadius: 0, ballRadius: 0 };
    this.receiver = new Receiver("login")
      .handle(Cmd.ready, (r) => {
        sizes = { arenaRadius: r.readFloat(), ballRadius: r.readFloat() };
        this.#attempt?.link.send(Cmd.login, (w) => w.writeUTF(this.name).writeUnsignedLong(pageKey));
      })
      .handle(Cmd.loginRefused, (r) => refused(r.readUTF()))
      .handle(Cmd.loggedIn, (r) => {
        accepted({ ...sizes, ownId: r.readInt() });
        this.#attempt?.done();
      });
  }

  /** Logs in to a new session. Until this resolves, the client holds back all that is not sent through `link`. */
  run(link: Link): Promise<void> {
    return new Promise((done) => {
      this.#attempt = { link, done };
      link.send(Cmd.hello);
    });
  }
}
