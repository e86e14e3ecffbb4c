import { randomBytes } from "node:crypto";
import { statSync } from "node:fs";
import { join } from "node:path";
import { string } from "../codec/checks.ts";
import { fail, TickwireError } from "../codec/error.ts";
import type { Protocol } from "../protocol/protocol.ts";
import type { Given, OptionsOf } from "../protocol/values.ts";
import { startHost } from "./addon.ts";
import { realClock } from "./clock.ts";
import { Engine } from "./engine.ts";
import { checkOptions, checkPort, configOf, type ServerOptions } from "./options.ts";
import { closeOnSignal } from "./signals.ts";

/** Where a server can be reached. */
export interface Listening {
  /** The port of the game. */
  readonly port: number;
  /** The port of the admin listener, if there is one. */
  readonly adminPort: number | undefined;
}

/** How a room that the server makes is found. */
export interface CreateRoomSettings {
  /** Whether `match` and `list` see it. By default only its code finds it. */
  public?: boolean;
}

/** A game's server. Sockets, resume, limits and the lobby run on threads of their own, and the rooms on this one. */
export class Server {
  readonly #options: ServerOptions;
  #engine: Engine | undefined;

  /** A server that does not listen yet. */
  constructor(options: ServerOptions) {
    this.#options = checkOptions(options);
  }

  /** Starts to serve, by default on every IPv4 address. Port 0 picks a free one. */
  async listen(port: number | string, host = "0.0.0.0"): Promise<Listening> {
    if (this.#engine) fail("BAD_ARGUMENT", "the server is listening already");
    checkFiles(this.#options);
    const config = configOf(this.#options, { port: checkPort(port, "port"), host: string(host, "host") });
    const listening = Promise.withResolvers<Listening>();
    const drain = (): void => void engine.link.drain();
    const addon = startHost((hosts) => hosts.start(config, drain));
    const engine = new Engine(this.#options, {
      host: addon,
      clock: realClock(addon.now(), drain),
      seed: () => randomBytes(32),
      listening: ({ port, adminPort }) => listening.resolve({ port, adminPort: adminPort ?? undefined }),
    });
    this.#engine = engine;
    const ignoreSignals = closeOnSignal(() => this.close());
    void engine.stopped.then((error) => {
      ignoreSignals();
      this.#engine = undefined;
      listening.reject(error ?? new TickwireError("ABORTED", "the server was closed"));
    });
    return listening.promise;
  }

  /** Makes a room with no player, and resolves to its code. It waits five minutes for its first. */
  async createRoom<P extends Protocol>(
    protocol: P,
    ...[options, settings]: Given<OptionsOf<P>, [settings?: CreateRoomSettings]>
  ): Promise<string> {
    return (this.#engine ?? fail("NOT_CONNECTED", "the server is not listening")).createRoom(
      protocol,
      options,
      settings,
    );
  }

  /** Saves every room for the next server, or with no store closes it. It resolves when the port and the store are free. */
  async close(): Promise<void> {
    this.#engine?.stop();
    await this.#engine?.stopped;
  }
}

/** A mistyped path would otherwise show only as a 404. */
function checkFiles({ www, fallback }: ServerOptions): void {
  if (typeof www !== "string") return;
  if (!statSync(www, { throwIfNoEntry: false })?.isDirectory())
    fail("BAD_OPTION", `www: there is no folder ${www}. Is the page built?`);
  if (fallback !== undefined && !statSync(join(www, fallback), { throwIfNoEntry: false })?.isFile()) {
    fail("BAD_OPTION", `fallback: there is no file ${join(www, fallback)}`);
  }
}
