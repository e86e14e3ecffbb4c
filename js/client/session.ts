import { CodecRunner, type Codec } from "./codec.ts";
import type { FormatKind } from "./formats.ts";
import type { ClientHost } from "./host.ts";
import type { Heartbeat, Link, SendOptions } from "./options.ts";
import type { Target } from "./payload.ts";
import { request, type RequestArguments } from "./request.ts";
import { send } from "./send.ts";
import { checkTransform, type Transform } from "./transform.ts";

/**
 * What starts afresh with each session. It is made before the session starts, since what the game sends while
 * connecting needs its codec.
 * @internal
 */
export class Session {
  readonly codec: CodecRunner | undefined;
  transform: Transform = {};
  readonly #host: ClientHost;
  readonly #link: Link<FormatKind>;
  /** The attempt that began it; none is 0. */
  #attempt = 0;

  constructor(host: ClientHost) {
    this.#host = host;
    this.#link = {
      send: (target: Target, body?: unknown, options?: SendOptions) => send(host, target, body, options, this.#attempt),
      request: (...args: RequestArguments) => request(host, args, { link: this.#attempt }),
      setHeartbeat: (heartbeat: Partial<Heartbeat<FormatKind>> | null) => {
        if (this.#attempt !== 0) host.hooks.setHeartbeat(heartbeat);
      },
    } as Link<FormatKind>;
    const hasCodec = typeof host.hooks.options.format === "function";
    this.codec = hasCodec ? new CodecRunner(host.hooks.run("format", this.#link) as Codec) : undefined;
  }

  start(attempt: number): void {
    const { hooks } = this.#host;
    this.#attempt = attempt;
    if (hooks.options.transform) this.transform = checkTransform(hooks.run("transform") as Transform);
    hooks.logIn(attempt, this.#link);
  }

  end(): void {
    this.#attempt = 0;
  }
}
