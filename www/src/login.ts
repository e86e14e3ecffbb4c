import { type Link, Receiver } from "tickwire";
import { Hello, LoggedIn, LogIn, LoginRefused, MAX_NAME_CHARS, Ready } from "./protocol.ts";

/** How a login can end. */
export interface LoginOutcomes {
  accepted: (ownId: number) => void;
  refused: (reason: string) => void;
}

/** Lets the server remove this page's last ball, whose seat it may still be keeping. */
const [pageKey = 0n] = crypto.getRandomValues(new BigUint64Array(1));

/** Why a name cannot be sent, if it cannot. The server checks too, but a very long one would not fit in the packet. */
export function problemWith(name: string): string | undefined {
  const { length } = Array.from(name);
  return length >= 1 && length <= MAX_NAME_CHARS ? undefined : `A name needs 1 to ${MAX_NAME_CHARS} characters.`;
}

/** The login scene. Its receiver answers the server's "ready" with the name, and reports the verdict. */
export class Login {
  name = "";
  readonly receiver: Receiver;
  #attempt: { link: Link; done: () => void } | undefined;

  constructor({ accepted, refused }: LoginOutcomes) {
    this.receiver = new Receiver("login")
      .handle(Ready, () => this.#attempt?.link.send(LogIn, { name: this.name, live: true, key: pageKey }))
      .handle(LoginRefused, ({ reason }) => refused(reason))
      .handle(LoggedIn, ({ id }) => {
        accepted(id);
        this.#attempt?.done();
      });
  }

  /** Logs in to a new session. Until this resolves, the client holds back all that is not sent through `link`. */
  run(link: Link): Promise<void> {
    return new Promise((done) => {
      this.#attempt = { link, done };
      link.send(Hello, {});
    });
  }
}
