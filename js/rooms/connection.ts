import type { Client } from "../client/client.ts";
import type { CloseInfo } from "../client/events.ts";
import type { CodecOptions } from "../client/options.ts";
import { describe, TickwireError } from "../codec/error.ts";
import type { Reader } from "../codec/reader.ts";
import { STATE, type Wire } from "../protocol/wire.ts";
import { Backlog } from "./backlog.ts";
import { roomCodec } from "./codec.ts";
import type { Wasm } from "./core.ts";
import type { Environment } from "./environment.ts";
import { Mirror, type Update } from "./state/mirror.ts";

/**
 * One session with the lobby, and then with the room that it found. Its client is destroyed when it ends.
 * @internal
 */
export class Connection {
  readonly client: Client<"codec">;
  /** The body of the server's answer. */
  readonly answer: Promise<Reader>;
  readonly closed: Promise<CloseInfo>;
  #backlog: Backlog | undefined;
  #failure: TickwireError | undefined;
  #end!: (info: CloseInfo) => void;

  constructor(wire: Wire, options: Omit<CodecOptions, "format">, join: Uint8Array, environment: Environment) {
    let answered: (body: Reader) => void;
    const format: CodecOptions["format"] = () =>
      roomCodec(wire, { answered: (body) => answered(body), failed: (error) => (this.#failure = error) });
    this.client = environment.makeClient(
      { ...options, format, resume: true },
      { join, onRoute: (route) => this.#backlog?.claim(route) },
    );
    this.#backlog = new Backlog(this.client, wire.toPlayer.keys());

    this.closed = new Promise<CloseInfo>((resolve) => (this.#end = resolve)).then((info) => {
      this.client.destroy();
      return { ...info, error: this.#failure ?? info.error };
    });
    this.answer = new Promise((resolve, reject) => {
      answered = resolve;
      void this.closed.then(({ error }) => reject(error ?? new TickwireError("NO_SUCH_ROOM", "the room has closed")));
    });
    this.client.on("close", this.#end);
    this.client.on("reconnecting", ({ code, reason, error }) => {
      // The room has said that the session is over, and this client has no other.
      if (!this.#failure) return;
      this.#end({ code, reason, error, unsent: this.client.stats.outbox.packets });
    });
    this.client
      .connect()
      .catch((error: unknown) => this.#end({ code: 1006, reason: "", error: error as TickwireError, unsent: 0 }));
  }

  /** Must be called before anything has arrived. */
  follow(wire: Wire, wasm: Wasm, { timing }: Environment): Mirror {
    const mirror = new Mirror(wire.state, wasm, this.client, timing);
    void this.closed.then(() => mirror.stop());
    this.client.handle(STATE, (update) => {
      try {
        mirror.apply(update as Update);
      } catch (cause) {
        this.#failure ??= new TickwireError("BAD_MESSAGE", `the state is unreadable: ${describe(cause)}`, { cause });
        this.close();
      }
    });
    return mirror;
  }

  /** Without waiting for the server, or for a hold. */
  close(): void {
    this.client.close();
    this.#end({ code: 1000, reason: "", error: undefined, unsent: this.client.stats.outbox.packets });
  }
}
