import type { Client } from "../client/client.ts";
import type { CloseInfo, ReconnectingInfo } from "../client/events.ts";
import type { CodecOptions } from "../client/options.ts";
import { describe, TickwireError } from "../codec/error.ts";
import type { Reader } from "../codec/reader.ts";
import { withTicket } from "../protocol/request.ts";
import { JOINED, readJoined, STATE, type Joined, type Wire } from "../protocol/wire.ts";
import { Backlog } from "./backlog.ts";
import { roomCodec } from "./codec.ts";
import type { Wasm } from "./core.ts";
import type { Environment } from "./environment.ts";
import { Mirror, type Update } from "./state/mirror.ts";

/**
 * How to reach the lobby.
 * @internal
 */
export interface Route {
  readonly options: Omit<CodecOptions, "format" | "url">;
  url(): string | Promise<string>;
  ticket(): Promise<string>;
}

/**
 * Is told what becomes of a joined room's session.
 * @internal
 */
export interface SeatListener {
  /** The session cannot be resumed, and a rejoin follows. */
  lost(): void;
  /** The room has been rejoined, or has been restored under the same session. */
  seated(joined: Joined, isRejoin: boolean): void;
}

/** A later answer than the first, and how many sessions had been lost when it arrived. */
interface Seating {
  joined: Joined;
  losses: number;
}

/**
 * The way to the lobby, and then to the room that it found, over one session after another. Its client is destroyed
 * when it ends.
 * @internal
 */
export class Connection {
  readonly client: Client<"codec">;
  /** The body of the server's answer. */
  readonly answer: Promise<Reader>;
  readonly closed: Promise<CloseInfo>;
  readonly #route: Route;
  #backlog: Backlog | undefined;
  #failure: TickwireError | undefined;
  #end!: (info: CloseInfo) => void;
  /** None once the first answer has come. */
  #answered: ((body: Reader) => void) | undefined;
  #rejoin: { request: Uint8Array; listener: SeatListener } | undefined;
  #losses = 0;
  #hasSeat = true;

  constructor(wire: Wire, route: Route, join: Uint8Array, environment: Environment) {
    this.#route = route;
    const format: CodecOptions["format"] = () =>
      roomCodec(wire, { answered: (body) => this.#takeAnswer(body), failed: (error) => (this.#failure = error) });
    this.client = environment.makeClient(
      {
        ...route.options,
        format,
        resume: true,
        url: () => (this.#hasSeat ? route.url() : this.#prepareRejoin()),
        shouldReconnect: (info) => this.#shouldReconnect(info),
      },
      { join, onRoute: (route) => this.#backlog?.claim(route) },
    );
    this.#backlog = new Backlog(this.client, wire.toPlayer.keys());

    this.closed = new Promise<CloseInfo>((resolve) => (this.#end = resolve)).then((info) => {
      this.client.destroy();
      return { ...info, error: this.#failure ?? inServersWords(info) };
    });
    this.answer = new Promise((resolve, reject) => {
      this.#answered = resolve;
      void this.closed.then(({ error }) => reject(error ?? new TickwireError("NO_SUCH_ROOM", "the room has closed")));
    });
    this.client.on("close", this.#end);
    let lossesTold = 0;
    this.client.handle(JOINED, (body) => {
      const { joined, losses } = body as Seating;
      // While the game held its packets, that session may have been lost too.
      if (losses < this.#losses) return;
      const isRejoin = lossesTold < losses;
      lossesTold = losses;
      this.#rejoin?.listener.seated(joined, isRejoin);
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

  /** From now on, a session that is lost is followed by one that asks this of the lobby. */
  keepSeat(request: Uint8Array, listener: SeatListener): void {
    this.#rejoin = { request, listener };
    this.client.setRejoin(request);
  }

  /** Without waiting for the server, or for a hold. */
  close(): void {
    this.client.close();
    this.#end({ code: 1000, reason: "", error: undefined, unsent: this.client.stats.outbox.packets });
  }

  #takeAnswer(body: Reader): Seating | undefined {
    const first = this.#answered;
    [this.#answered, this.#hasSeat] = [undefined, true];
    if (!first) return { joined: readJoined(body), losses: this.#losses };
    first(body);
    return undefined;
  }

  #shouldReconnect(info: Omit<ReconnectingInfo, "delay">): boolean {
    // The room has said that the stay is over.
    if (this.#failure) return false;
    if (info.error?.code === "RESUME_FAILED") {
      this.#hasSeat = false;
      this.#losses++;
      this.#rejoin?.listener.lost();
    }
    return this.#route.options.shouldReconnect?.(info) ?? true;
  }

  async #prepareRejoin(): Promise<string> {
    const [url, ticket] = await Promise.all([this.#route.url(), this.#route.ticket()]);
    if (this.#rejoin) this.client.setRejoin(withTicket(this.#rejoin.request, ticket));
    return url;
  }
}

/** A game may show the message to its player, who has no use for the close code. */
function inServersWords({ error, reason }: CloseInfo): TickwireError | undefined {
  if (error && reason.startsWith(`${error.code}: `)) error.message = reason.slice(error.code.length + 2);
  return error;
}
