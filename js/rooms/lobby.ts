import { anything, boolean, shape } from "../codec/checks.ts";
import { describe, fail, TickwireError, type ErrorCode } from "../codec/error.ts";
import type { Reader } from "../codec/reader.ts";
import { decodeMeta, type MetaEntries } from "../protocol/meta.ts";
import type { Protocol } from "../protocol/protocol.ts";
import { encodeRequest, TOKEN_BYTES, withTicket, type LobbyRequest } from "../protocol/request.ts";
import type { Given, JoinOf, MetaOf, WithOptions } from "../protocol/values.ts";
import { readJoined, wireOf, type Wire } from "../protocol/wire.ts";
import { Connection, type Route } from "./connection.ts";
import { init, newWriter, readerOf } from "./core.ts";
import { PAGE, type Environment } from "./environment.ts";
import { Memory, type Remembered } from "./memory.ts";
import { addressOf, lobbyOptions, type LobbyOptions } from "./options.ts";
import { Room } from "./room.ts";

/** A public room that is not locked. */
export interface ListedRoom<P extends Protocol = Protocol> {
  /** What it is joined by. */
  readonly code: string;
  /** How many of its seats are taken. */
  readonly players: number;
  /** How many it has. */
  readonly seats: number;
  /** What it says of itself. */
  readonly meta: MetaOf<P>;
}

/** Which rooms will do. */
interface Filter<P extends Protocol> {
  /** Those whose meta has each of these values. */
  where?: MetaOf<P>;
}

/** How a new room is found. */
interface Visibility {
  /** Whether `match` and `list` see it. By default only its code finds it. */
  public?: boolean;
}

/** Whether a join makes the room if there is none, which its kind must allow. */
type JoinSettings<P extends Protocol> =
  | {
      /** It does not, by default. */
      create?: false;
    }
  | ({
      /** It does. */
      create: boolean;
    } & WithOptions<P> &
      Visibility);

/** The arguments of a call that may make a room. Each may be left out if nothing in it, or after it, is needed. */
type Making<P extends Protocol, Settings> =
  [] extends Given<Settings> ? Given<JoinOf<P>, [settings?: Settings]> : [join: JoinOf<P>, settings: Settings];

const createSettings = shape({ options: anything, public: boolean });
const joinSettings = shape({ create: boolean, options: anything, public: boolean });
const matchSettings = shape({ where: anything, options: anything });
const listSettings = shape({ where: anything });

/** The room that a match found may fill, lock or close before the player is in. */
const RACES: readonly ErrorCode[] = ["ROOM_FULL", "ROOM_LOCKED", "NO_SUCH_ROOM"];
/** Each round seats someone, so in a crowd a match may take many. */
const MATCH_MILLIS = 30_000;
/** These pass by themselves, as a room moves to the next server or from a node that has died. */
const MOVES: readonly ErrorCode[] = ["CONNECT_FAILED", "SHUTTING_DOWN", "UPSTREAM_FAILED", "RESUME_FAILED"];
const MOVE_MILLIS = 12_000;
const MOVE_PAUSE = 500;
/** After these there is no seat to come back to. */
const ENDS: readonly unknown[] = ["KICKED", "NO_SUCH_ROOM", "ROOM_FAILED"] satisfies ErrorCode[];

/** The way into a game's rooms. It holds no connection of its own. */
export class Lobby<P extends Protocol = Protocol> {
  readonly #kind: string;
  readonly #wire: Wire;
  readonly #options: LobbyOptions;
  readonly #environment: Environment;
  readonly #memory: Memory;

  /** A lobby for the rooms of a protocol. */
  constructor(protocol: P, options?: LobbyOptions);
  /** @internal */
  // eslint-disable-next-line @typescript-eslint/unified-signatures -- users see only the other
  constructor(protocol: P, options: LobbyOptions, environment: Environment);
  constructor(protocol: P, options: LobbyOptions = {}, environment: Environment = PAGE) {
    this.#wire = wireOf(protocol);
    this.#kind = protocol.name;
    this.#options = lobbyOptions(options, "the lobby's options") as LobbyOptions;
    this.#environment = environment;
    // One server must not be shown another's token.
    const { url = "", remember } = this.#options;
    const server = typeof url === "function" ? "" : String(url).replace(/\/?(\?.*)?$/s, "");
    this.#memory = new Memory(`tickwire.seat:${server}/${protocol.name}`, remember);
  }

  /** Keeps Vue from wrapping it in a Proxy, behind which private fields throw. */
  get [Symbol.toStringTag](): string {
    return "Lobby";
  }

  /** Makes a room, and joins it. Others need its `code`, unless it is `public`. */
  create(...[join, settings]: Making<P, WithOptions<P> & Visibility>): Promise<Room<P>> {
    return this.#run(() => {
      const { options, public: isPublic } = createSettings(settings ?? {}, "create's settings");
      return this.#enter({ action: "create", isPublic, options, join });
    });
  }

  /** Joins a room by its code, which may be typed in lower case, and with spaces. */
  join(code: string, ...[join, settings = {}]: Given<JoinOf<P>, [settings?: JoinSettings<P>]>): Promise<Room<P>> {
    return this.#run(() => {
      const { create, options, public: isPublic } = joinSettings(settings, "join's settings");
      return this.#enter({
        action: "join",
        code: checkCode(code),
        join,
        ...(create && { mayCreate: true, isPublic, options }),
      });
    });
  }

  /**
   * Takes the seat that is remembered, as after a reload, or resolves to `undefined` if there is none. Given a `code`, it
   * ignores a seat in any other room.
   */
  rejoin(code?: string | null): Promise<Room<P> | undefined> {
    return this.#run(async () => {
      const asked = checkCode(code ?? "");
      const seat = await this.#memory.recall();
      // The server judges a code that may have been typed.
      return seat && this.#return(seat, asked || seat.code);
    });
  }

  /**
   * As a page that was reloaded would, whatever has been remembered since.
   * @internal
   */
  reload({ seat }: Room<P>): Promise<Room<P> | undefined> {
    return this.#run(() => this.#return(seat, seat.code));
  }

  /** Watches a room, also a full or a locked one, and takes no player's seat. */
  spectate(code: string, ...[join]: Given<JoinOf<P>>): Promise<Room<P>> {
    return this.#run(() => this.#enter({ action: "spectate", code: checkCode(code), join }));
  }

  /** Joins the fullest public room that has a seat, or else makes one. */
  match(...[join, settings]: Making<P, WithOptions<P> & Filter<P>>): Promise<Room<P>> {
    return this.#run(async () => {
      const { where: meta, options } = matchSettings(settings ?? {}, "match's settings");
      const { timing } = this.#environment;
      for (const deadline = timing.now() + MATCH_MILLIS; ;) {
        try {
          return await this.#enter({ action: "match", meta, options, join });
        } catch (error) {
          if (timing.now() > deadline || !(error instanceof TickwireError && RACES.includes(error.code))) throw error;
        }
      }
    });
  }

  /** Up to 500 public rooms that are not locked, those with a free seat first. */
  list(filter: Filter<P> = {}): Promise<ListedRoom<P>[]> {
    return this.#run(async () => {
      const connect = await this.#prepare({ action: "list", meta: listSettings(filter, "list's filter").where });
      const connection = connect();
      const list = await connection.answer;
      connection.close();
      const rooms = [];
      while (list.bytesAvailable > 0) rooms.push(readListed<P>(list, this.#wire));
      return rooms;
    });
  }

  /** A mistake rejects, as a refusal does. */
  #run<T>(call: () => Promise<T>): Promise<T> {
    return this.#environment.watch(new Promise<T>((resolve) => resolve(call())));
  }

  async #return(seat: Remembered, code: string): Promise<Room<P> | undefined> {
    const { timing } = this.#environment;
    for (const deadline = timing.now() + MOVE_MILLIS; ;) {
      try {
        return await this.#enter({ action: "rejoin", code }, seat);
      } catch (error) {
        if (!(error instanceof TickwireError)) throw error;
        // It stays remembered, since it may be there for another code, or once the player has logged in.
        if (error.code === "NO_SUCH_ROOM") return undefined;
        if (timing.now() > deadline || !MOVES.includes(error.code)) throw error;
      }
      await new Promise<void>((resolve) => timing.at(timing.now() + MOVE_PAUSE, resolve));
    }
  }

  async #enter(request: LobbyRequest, earlier?: Remembered): Promise<Room<P>> {
    const [wire, environment, memory] = [this.#wire, this.#environment, this.#memory];
    const token = earlier ? Uint8Array.from(earlier.token) : crypto.getRandomValues(new Uint8Array(TOKEN_BYTES));
    const [connect, netcode] = await Promise.all([
      this.#prepare({ ...request, seat: { token, player: earlier?.player ?? 0, turn: 0 } }),
      wire.state.length > 0 ? environment.netcode() : undefined,
    ]);
    const connection = connect();
    const mirror = netcode && connection.follow(wire, netcode.wasm(), environment);
    const joined = readJoined(await connection.answer);
    // The room has failed on the state that the join left.
    if (mirror && !mirror.state)
      throw (await connection.closed).error ?? new TickwireError("ROOM_FAILED", "the room sent no state");

    const { code, player, turn, history } = joined;
    const seat = { code, player, token: [...token], history };
    const rejoin = encodeRequest(wire, { action: "rejoin", code, seat: { token, player, turn } }, newWriter);
    const wentBack = earlier?.history !== undefined && earlier.history !== history;
    void memory.keep(seat);
    void connection.closed.then(({ error }) => (ENDS.includes(error?.code) ? memory.forget(seat) : undefined));
    return new Room({ wire, connection, joined, mirror, environment, memory, seat, rejoin, wentBack });
  }

  /** Resolves to a function that connects. */
  async #prepare(request: LobbyRequest): Promise<() => Connection> {
    // eslint-disable-next-line @typescript-eslint/no-unused-vars -- the client takes the rest
    const { auth, remember, url: server, ...options } = this.#options;
    const bytes = encodeRequest(this.#wire, request, newWriter);
    const address = typeof server === "function" ? server : addressOf(server, this.#kind);
    const route: Route = {
      options,
      url: typeof address === "string" ? () => address : async () => addressOf(await address(), this.#kind),
      async ticket() {
        const ticket = (await auth?.()) ?? "";
        return typeof ticket === "string"
          ? ticket
          : fail("BAD_OPTION", `auth must give a string, not ${describe(ticket)}`);
      },
    };
    const [ticket] = await Promise.all([route.ticket(), init()]);
    return () => new Connection(this.#wire, route, withTicket(bytes, ticket), this.#environment);
  }
}

function checkCode(code: unknown): string {
  return typeof code === "string" ? code : fail("BAD_ARGUMENT", `a room's code is a string, not ${describe(code)}`);
}

function readListed<P extends Protocol>(list: Reader, wire: Wire): ListedRoom<P> {
  const [code, players, seats] = [list.readUTF(), list.readUnsignedInt(), list.readUnsignedInt()];
  const entries: MetaEntries = Array.from({ length: list.readUnsignedByte() }, () => [
    list.readUnsignedByte(),
    list.readBytes(list.readUnsignedShort()),
  ]);
  return { code, players, seats, meta: decodeMeta(wire, entries, readerOf) };
}
