import { createHash } from "node:crypto";
import * as netcode from "tickwire/netcode";
import type { Client as ClientClass } from "../client/client.ts";
import type { Extension } from "../client/extension.ts";
import { isPromise } from "../client/events.ts";
import { integer, isObject, mustBe } from "../codec/checks.ts";
import { describe, fail } from "../codec/error.ts";
import type { Protocol } from "../protocol/protocol.ts";
import type { Given, OptionsOf } from "../protocol/values.ts";
import { Client, init } from "../rooms/core.ts";
import type { Environment } from "../rooms/environment.ts";
import { Lobby } from "../rooms/lobby.ts";
import type { LobbyOptions } from "../rooms/options.ts";
import type { Room as JoinedRoom } from "../rooms/room.ts";
import { startHost } from "../server/addon.ts";
import type { RoomDefinition } from "../server/definition.ts";
import { Engine } from "../server/engine.ts";
import { checkOptions, configOf, within, type ServerOptions } from "../server/options.ts";
import { randomFrom } from "../server/random.ts";
import type { Room } from "../server/room.ts";
import type { CreateRoomSettings } from "../server/server.ts";
import { Network, type Socket } from "./network.ts";
import { VirtualTime } from "./virtual-time.ts";

/** What a test's server is made with. The server's options that are about HTTP or a cluster have no effect. */
export interface TestServerOptions extends ServerOptions {
  /** An integer, from which the rooms' codes and `random` follow: 1 by default. */
  seed?: number;
  /** The one-way delay between the server and each client, in milliseconds: 0 by default. */
  latency?: number;
}

/** A cut is noticed at once, so pings would only make an hour take longer. */
const SILENCE = { resumeSilence: 2 ** 31 - 1, idleTimeout: 2 ** 31 - 1 };
const MAX_LATENCY = 60_000;
const UNTIL_MILLIS = 60_000;

/** One client's way to the server. */
interface Line {
  socket: Socket | undefined;
  downUntil: number;
}

/** Starts a game's server for a test. */
export async function testServer(options: TestServerOptions): Promise<TestServer> {
  await init();
  return new TestServer(options);
}

/** A server with no sockets, whose time passes only while the test awaits `advance`, `until` or a client's call. */
export class TestServer {
  readonly #time: VirtualTime;
  readonly #engine: Engine;
  readonly #network: Network;
  readonly #random: () => number;
  readonly #lines = new Map<ClientClass<"codec">, Line>();

  /** @internal */
  constructor(given: TestServerOptions) {
    const { seed = 1, latency = 0, ...rest } = isObject(given) ? given : mustBe("testServer's options", "an object");
    const options = checkOptions(rest);
    const seedFor = (use: string): Buffer =>
      createHash("sha256")
        .update(`${integer(seed, "seed")} ${use}`)
        .digest();
    const config = configOf({ ...options, www: undefined, limits: { ...options.limits, ...SILENCE } });
    const host = startHost((hosts) => hosts.simulate(config, seedFor("codes")));
    let rooms = 0;
    this.#time = new VirtualTime(host, () => this.#engine.link);
    this.#engine = new Engine(options, {
      host,
      clock: this.#time,
      seed: () => seedFor(`room ${rooms++}`),
      socket: (event) => this.#network.handle(event),
    });
    this.#network = new Network(this.#engine.link.commands, this.#time, within(0, MAX_LATENCY)(latency, "latency"));
    this.#random = randomFrom(seedFor("clients"));
  }

  /** The milliseconds of game time since the start. */
  now(): number {
    return this.#time.now();
  }

  /** A real lobby, whose rooms are on this server. */
  lobby<P extends Protocol>(protocol: P, options: Omit<LobbyOptions, "url" | "socket"> = {}): Lobby<P> {
    const environment: Environment = {
      timing: this.#time,
      watch: (promise) => this.#time.whenAwaited(promise),
      netcode: () => Promise.resolve(netcode) as unknown as ReturnType<Environment["netcode"]>,
      makeClient: (options, extension) => {
        const line: Line = { socket: undefined, downUntil: 0 };
        const socket = (_: string, [offered]: string[]): Socket => {
          line.socket = this.#network.open(protocol.name, offered);
          if (this.now() < line.downUntil) line.socket.cut();
          return line.socket;
        };
        const virtual = { clock: this.#clientClock(), watch: environment.watch.bind(environment) };
        const client = new Client({ ...options, socket }, { ...extension, ...virtual });
        this.#lines.set(client, line);
        client.on("close", () => this.#lines.delete(client));
        return client;
      },
    };
    const { auth: given } = options;
    const auth = (): Promise<string | null | undefined> => {
      const ticket = new Promise<string | null | undefined>((resolve) => resolve(given?.()));
      this.#time.watch(Promise.allSettled([ticket]));
      return ticket;
    };
    return new Lobby(
      protocol,
      { ...options, auth: typeof given === "function" ? auth : given, url: "ws://test.invalid" },
      environment,
    );
  }

  /** The server's side of a room, to look at its `state`. */
  room<P extends Protocol, State>(definition: RoomDefinition<P, State>, code: string): Room<P, State> {
    const rooms = [...this.#engine.rooms.values()];
    const found = rooms.findLast((room) => room.wire === definition.protocol.wire && room.code === code);
    return (found?.room ?? fail("NO_SUCH_ROOM", `there is no room ${describe(code)}`)) as unknown as Room<P, State>;
  }

  /** As the server's `createRoom`. */
  createRoom<P extends Protocol>(
    protocol: P,
    ...[options, settings]: Given<OptionsOf<P>, [settings?: CreateRoomSettings]>
  ): Promise<string> {
    return this.#time.whenAwaited(
      new Promise((resolve) => resolve(this.#engine.createRoom(protocol, options, settings))),
    );
  }

  /** Lets game time pass. It stands still while a handler awaits something, for up to two real seconds each. */
  async advance(millis = 0): Promise<void> {
    await this.#time.until(this.#deadline(millis));
  }

  /** Lets game time pass until `condition` holds. It rejects if that takes over `limit` ms: a minute by default. */
  async until(condition: () => unknown, limit: number = UNTIL_MILLIS): Promise<void> {
    const isLate = this.#deadline(limit);
    await this.#time.until(
      () =>
        atOnce(condition()) ||
        (isLate() && fail("REQUEST_TIMEOUT", `${String(condition)} did not hold within ${limit} ms`)),
    );
  }

  /** Breaks a player's connection, which loses what is on its way, and keeps them from the server for `millis`. */
  cut({ client }: Pick<JoinedRoom, "client">, millis = 0): void {
    const line =
      this.#lines.get(client) ??
      fail("BAD_ARGUMENT", "cut takes a room that a lobby of this server joined, and is open");
    line.downUntil = this.now() + within(0, Number.MAX_SAFE_INTEGER)(millis, "the time of a cut");
    line.socket?.cut();
  }

  /** Shuts the server down as `server.close()` does, and then every client. */
  async close(): Promise<void> {
    this.#engine.stop();
    await this.#time.whenAwaited(this.#engine.stopped);
    await this.advance(this.#network.latency);
    for (const client of this.#lines.keys()) client.close();
    await this.advance();
  }

  /** Makes time stop there, and returns whether it is reached. */
  #deadline(millis: number): () => boolean {
    if (!(Number.isFinite(millis) && millis >= 0)) fail("BAD_ARGUMENT", `time cannot pass by ${describe(millis)} ms`);
    let isReached = false;
    this.#time.at(this.now() + millis, () => (isReached = true));
    return () => isReached;
  }

  #clientClock(): Extension["clock"] {
    let cancel: (() => void) | undefined;
    return {
      now: () => this.now(),
      random: this.#random,
      queueTask: (run) => void this.#time.at(this.now(), run),
      setTimer: (deadline, fire) => {
        cancel?.();
        cancel = deadline === Infinity ? undefined : this.#time.at(deadline, fire);
      },
    };
  }
}

function atOnce(answer: unknown): unknown {
  return isPromise(answer) ? fail("BAD_ARGUMENT", "a condition cannot be async") : answer;
}
