import { hash } from "node:crypto";
import * as netcode from "tickwire/netcode";
import type { Client as ClientClass } from "../client/client.ts";
import type { Extension } from "../client/extension.ts";
import { isPromise } from "../client/events.ts";
import { anything, boolean, integer, isObject, mustBe, shape } from "../codec/checks.ts";
import { describe, fail } from "../codec/error.ts";
import type { Protocol } from "../protocol/protocol.ts";
import type { Given, OptionsOf } from "../protocol/values.ts";
import { Client, init } from "../rooms/core.ts";
import type { Environment } from "../rooms/environment.ts";
import { Lobby } from "../rooms/lobby.ts";
import { storageInMemory } from "../rooms/memory.ts";
import type { LobbyOptions } from "../rooms/options.ts";
import type { Room as JoinedRoom } from "../rooms/room.ts";
import type { RoomDefinition } from "../server/definition.ts";
import { checkOptions, within, type ServerOptions } from "../server/options.ts";
import { Random } from "../server/random.ts";
import type { Room } from "../server/room.ts";
import type { CreateRoomSettings } from "../server/server.ts";
import { Network, type Socket } from "./network.ts";
import { Process, type World } from "./process.ts";
import { VirtualTime } from "./virtual-time.ts";

/** What a test's server is made with. The options about HTTP or a cluster have no effect, and rooms are saved in memory. */
export interface TestServerOptions extends ServerOptions {
  /** An integer, from which the rooms' codes and `random` follow: 1 by default. */
  seed?: number;
  /** The one-way delay between the server and each client, in milliseconds: 0 by default. */
  latency?: number;
}

/** How a test's server is restarted. */
export interface RestartOptions {
  /** It is killed, and so saves nothing more. By default it stops as for a deploy. */
  crash?: boolean;
  /** The kinds of room that the new one has: by default the same. */
  rooms?: readonly RoomDefinition[];
  /** For how many milliseconds there is no server: 0 by default. */
  downtime?: number;
}

const restartOptions = shape({ crash: boolean, rooms: anything, downtime: within(0, Number.MAX_SAFE_INTEGER) });

const MAX_LATENCY = 60_000;
const UNTIL_MILLIS = 60_000;

/** One client's way to the server. */
interface Line {
  socket: Socket | undefined;
  downUntil: number;
  /** What its lobby was made with. */
  readonly protocol: Protocol;
  readonly options: TestLobbyOptions;
}

type TestLobbyOptions = Omit<LobbyOptions, "url" | "socket">;

/** Starts a game's server for a test. */
export async function testServer(options: TestServerOptions): Promise<TestServer> {
  await init();
  return new TestServer(options);
}

/** A server with no sockets, whose time passes only while the test awaits `advance`, `until` or a client's call. */
export class TestServer {
  readonly #time: VirtualTime;
  readonly #world: World;
  readonly #network: Network;
  readonly #random: Random;
  readonly #lines = new Map<ClientClass<"codec">, Line>();
  /** Those that have closed too. */
  readonly #origins = new WeakMap<ClientClass<"codec">, Line>();
  #process: Process;

  /** @internal */
  constructor(given: TestServerOptions) {
    const { seed = 1, latency = 0, ...rest } = isObject(given) ? given : mustBe("testServer's options", "an object");
    const options = checkOptions(rest);
    const counts = new Map<string, number>();
    const seedFor = (use: string): Buffer => {
      const count = counts.get(use) ?? 0;
      counts.set(use, count + 1);
      return hash("sha256", `${integer(seed, "seed")} ${use} ${count}`, "buffer");
    };
    this.#time = new VirtualTime(() => this.#process);
    this.#network = new Network(
      () => this.#process.link.commands,
      this.#time,
      within(0, MAX_LATENCY)(latency, "latency"),
    );
    this.#world = { time: this.#time, network: this.#network, seed: seedFor };
    this.#process = new Process(options, this.#world, undefined);
    this.#random = new Random(seedFor("clients"));
  }

  /** The milliseconds of game time since the start. */
  now(): number {
    return this.#time.now();
  }

  /** A real lobby, whose rooms are on this server. */
  lobby<P extends Protocol>(protocol: P, options: Omit<LobbyOptions, "url" | "socket"> = {}): Lobby<P> {
    const origin = { protocol, options };
    const environment: Environment = {
      timing: this.#time,
      watch: (promise) => this.#time.whenAwaited(promise),
      netcode: () => Promise.resolve(netcode) as unknown as ReturnType<Environment["netcode"]>,
      makeClient: (options, extension) => {
        const line: Line = { socket: undefined, downUntil: 0, ...origin };
        const socket = (_: string, [offered]: string[]): Socket => {
          line.socket = this.#network.open(protocol.name, offered);
          if (this.now() < line.downUntil) line.socket.cut();
          return line.socket;
        };
        const virtual = { clock: this.#clientClock(), watch: environment.watch.bind(environment) };
        const client = new Client({ ...options, socket }, { ...extension, ...virtual });
        this.#lines.set(client, line);
        this.#origins.set(client, line);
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
      {
        remember: storageInMemory(),
        ...options,
        auth: typeof given === "function" ? auth : given,
        url: "ws://test.invalid",
      },
      environment,
    );
  }

  /** The server's side of a room, to look at its `state`. */
  room<P extends Protocol, State>(definition: RoomDefinition<P, State>, code: string): Room<P, State> {
    const rooms = [...this.#process.engine.rooms.values()];
    const found = rooms.findLast((room) => room.wire === definition.protocol.wire && room.code === code);
    return (found?.room ?? fail("NO_SUCH_ROOM", `there is no room ${describe(code)}`)) as unknown as Room<P, State>;
  }

  /** As the server's `createRoom`. */
  createRoom<P extends Protocol>(
    protocol: P,
    ...[options, settings]: Given<OptionsOf<P>, [settings?: CreateRoomSettings]>
  ): Promise<string> {
    return this.#time.whenAwaited(
      new Promise((resolve) => resolve(this.#process.engine.createRoom(protocol, options, settings))),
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

  /**
   * Leaves a player's page and opens it again, with `protocol` if that has changed. It resolves to their new room, and
   * rejects with `NO_SUCH_ROOM` if their seat is gone.
   */
  reload<P extends Protocol>(room: JoinedRoom<P>): Promise<JoinedRoom<P>>;
  /** The same, for a page that now has another protocol. */
  reload<P extends Protocol>(room: Pick<JoinedRoom, "client">, protocol: P): Promise<JoinedRoom<P>>;
  reload(room: Pick<JoinedRoom, "client">, protocol?: Protocol): Promise<JoinedRoom> {
    const line =
      this.#origins.get(room.client) ?? fail("BAD_ARGUMENT", "reload takes a room that this server's lobby joined");
    room.client.close();
    const rejoining = this.lobby(protocol ?? line.protocol, line.options).reload(room as JoinedRoom);
    return rejoining.then((again) => again ?? fail("NO_SUCH_ROOM", "the seat is gone"));
  }

  /** Replaces the server by a new one with the same store. It resolves when each player who is not cut off is back, or out. */
  async restart(options: RestartOptions = {}): Promise<void> {
    const { crash, rooms, downtime = 0 } = restartOptions(options, "restart's options");
    const [old, network] = [this.#process, this.#network];
    const next = checkOptions({ ...old.options, rooms: (rooms ?? old.options.rooms) as RoomDefinition[] });
    if (!crash) await this.#stop();
    old.kill();
    network.isListening = false;
    for (const socket of network.sockets.values()) socket.cut();
    this.#process = new Process(next, this.#world, old);
    await this.advance(downtime);
    network.isListening = true;
    const isSettled = ([client, line]: [ClientClass<"codec">, Line]): boolean =>
      client.state === "open" || client.state === "closed" || this.now() < line.downUntil;
    await this.until(() => [...this.#lines].every(isSettled));
    await this.advance(2 * network.latency);
  }

  /** Shuts the server down as `server.close()` does, and then every client. */
  async close(): Promise<void> {
    await this.#stop();
    for (const client of this.#lines.keys()) client.close();
    await this.advance();
  }

  async #stop(): Promise<void> {
    const { engine } = this.#process;
    engine.stop();
    this.#network.isListening = false;
    await this.#time.whenAwaited(engine.stopped);
    await this.advance(this.#network.latency);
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
      random: () => this.#random.next(),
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
