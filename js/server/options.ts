import { isAbsolute, relative, resolve, sep } from "node:path";
import { fileURLToPath } from "node:url";
import { callback, isObject, listOf, mustBe, shape, string, type Check } from "../codec/checks.ts";
import { fail, type TickwireError } from "../codec/error.ts";
import { kindsOf } from "../protocol/state.ts";
import type { RoomDefinition } from "./definition.ts";
import type { Identity } from "./player.ts";

/** Someone who asks to join a room, or for the list of rooms. */
export interface Visitor {
  /** What their lobby's `auth()` gave. */
  readonly ticket: string | undefined;
  /** The name of the protocol that they ask for. */
  readonly kind: string;
  /** The room's code, if they named one. */
  readonly code: string | undefined;
  /** Their IP address, as far as `trustProxies` lets it be known. */
  readonly address: string;
  /** The headers of their WebSocket's request, such as its cookie. */
  readonly headers: Headers;
}

/** What one client, and all of them, may cost. docs/operations.md has the defaults. Times are in milliseconds. */
export interface Limits {
  /** Connections in all. */
  maxConnections?: number;
  /** Connections from one address. */
  maxPerAddress?: number;
  /** The bytes in all sessions' buffers and queues. */
  maxMemory?: number;
  /** Rooms in all. */
  maxRooms?: number;
  /** The bytes in the name of a room. */
  maxRoomName?: number;
  /** The bytes in one WebSocket message from a client. */
  maxMessage?: number;
  /** Packets a second from one client. */
  maxPacketRate?: number;
  /** Bytes a second from one client. */
  maxByteRate?: number;
  /** The bytes that may wait for one client. */
  maxQueued?: number;
  /** Sessions and kept seats that wait for their players to come back. */
  maxAwaiting?: number;
  /** How long a client may take to get in, `admit` included. */
  handshakeTimeout?: number;
  /** How long a connection may be silent. */
  idleTimeout?: number;
  /** How long closing may take. */
  closeTimeout?: number;
  /** How long a player may be away and miss nothing. */
  resumeGrace?: number;
  /** How long a player may be silent before they count as away. */
  resumeSilence?: number;
}

/** How the nodes of a cluster find each other. */
export interface ClusterOptions {
  /** The address of the Redis that they share. */
  redis: string;
  /** What they know each other by. */
  secret: string;
  /** Where the others reach this node, as `host:port`: by default where it listens. */
  advertise?: string;
}

/** What a server is made with. */
export interface ServerOptions {
  /** The kinds of room, each made by `defineRoom`. */
  rooms: readonly RoomDefinition[];
  /**
   * Decides who may come in. What it gives is their `player.identity`, and must be something that `structuredClone`
   * takes. `undefined`, `null`, `false` or a throw refuses them. Without it, everyone may.
   */
  // eslint-disable-next-line @typescript-eslint/no-redundant-type-constituents -- until a game registers its identity
  admit?: (visitor: Visitor) => Admission | PromiseLike<Admission>;
  /** A folder of files to serve. */
  www?: string | URL;
  /** The file in `www` that a browser gets for any other page, for a single-page app. */
  fallback?: string;
  /** Answers the HTTP requests that no file does. Giving nothing leaves one to `fallback`, or to a 404. */
  fetch?: (request: Request, from: Pick<Visitor, "address">) => Route | PromiseLike<Route>;
  /** The origins whose pages may connect, besides the server's own. */
  allowOrigins?: readonly string[];
  /** The addresses or networks of proxies whose `X-Forwarded-For` is believed. */
  trustProxies?: readonly string[];
  /** Changes to the default limits. */
  limits?: Limits;
  /** Where to serve health, metrics and the monitor. `host` is 127.0.0.1 by default. */
  admin?: {
    /** 0 picks a free one. */
    port: number | string;
    /** The address to listen on. */
    host?: string;
    /** What the monitor asks for. With none, it answers only on loopback. */
    token?: string;
  };
  /** The folder in which rooms are saved: `.tickwire` by default. A cluster uses its Redis. `false` saves nothing. */
  store?: string | URL | false;
  /** Makes this server a node of a cluster. */
  cluster?: ClusterOptions;
  /** For how many milliseconds any of the game's functions may await before it counts as failed: 10,000 by default. */
  handlerTimeout?: number;
  /** Gets each failure of the game's code, with what was thrown as its `cause`. By default that is `console.error`. */
  onError?: (error: TickwireError) => unknown;
}

/** An identity, or a refusal. */
// eslint-disable-next-line @typescript-eslint/no-redundant-type-constituents -- until a game registers its identity
type Admission = Identity | undefined | null | false;

/** A response, or none. */
// eslint-disable-next-line @typescript-eslint/no-invalid-void-type -- a function may end without a return
type Route = Response | undefined | void;

/**
 * `Infinity` stands for `max`.
 * @internal
 */
export function within(min: number, max: number): Check<number> {
  return (value, name) => {
    if (value === Infinity) return max;
    const fits = Number.isInteger(value) && (value as number) >= min && (value as number) <= max;
    return fits ? (value as number) : mustBe(name, `an integer from ${min} to ${max}`);
  };
}

const port = within(0, 0xffff);
const limit = within(1, Number.MAX_SAFE_INTEGER);

/**
 * Digits are taken too, as `process.env.PORT` has them.
 * @internal
 */
export const checkPort: Check<number> = (value, name) =>
  port(typeof value === "string" && /^\d+$/.test(value) ? Number(value) : value, name);

const folder: Check<string> = (value, name) =>
  value instanceof URL ? fileURLToPath(value) : resolve(string(value, name));

/** It travels in a header. */
const token: Check<string> = (value, name) =>
  /^[!-~]{16,}$/.test(string(value, name)) ? (value as string) : mustBe(name, "at least 16 letters, digits or signs");

const serverOptions = shape(
  {
    rooms: listOf((room) => (isObject(room) && "protocol" in room ? room : mustBe("each room", "made by defineRoom"))),
    admit: callback,
    www: folder,
    fallback: string,
    fetch: callback,
    allowOrigins: listOf(string),
    trustProxies: listOf(string),
    // Rust knows the names.
    limits: (value, name) => {
      const given = Object.entries(isObject(value) ? value : mustBe(name, "an object"));
      return Object.fromEntries(given.flatMap(([key, it]) => (it === undefined ? [] : [[key, limit(it, key)]])));
    },
    admin: shape({ port: checkPort, host: string, token }, "port"),
    store: (value, name) => (value === false ? value : folder(value, name)),
    cluster: shape({ redis: string, secret: string, advertise: string }, "redis", "secret"),
    handlerTimeout: limit,
    onError: callback,
  },
  "rooms",
);

/** @internal */
export function checkOptions(given: ServerOptions): ServerOptions {
  const options = serverOptions(given, "the server's options") as ServerOptions;
  const names = options.rooms.map(({ protocol }) => protocol.name);
  const twice = names.find((name, index) => names.indexOf(name) < index);
  if (twice !== undefined) fail("BAD_OPTION", `two kinds of room have the protocol "${twice}"`);
  if (options.fallback !== undefined && options.www === undefined) fail("BAD_OPTION", "fallback needs www");
  const { www, store, cluster } = options as { www?: string; store?: string | false; cluster?: unknown };
  if (store && cluster) fail("BAD_OPTION", "a cluster saves its rooms in its Redis, so store can only be false");
  // The way out of the folder starts with a dot too, as does all within it that is not served.
  const isHidden = (path: string): boolean => isAbsolute(path) || path.split(sep).some((name) => name.startsWith("."));
  if (store && www && !isHidden(relative(www, store)))
    fail("BAD_OPTION", "store is in www, where anyone could read it");
  return options;
}

/**
 * For crates/server/src/host/config.rs.
 * @internal
 */
export function configOf(options: ServerOptions, listen?: { host: string; port: number }): string {
  const { rooms, www, fallback, allowOrigins = [], trustProxies = [], limits = {}, admin, cluster } = options;
  const kinds = rooms.map(({ protocol: { name, wire }, options, rules }) => {
    const { seats, spectators, createOnJoin, broadcastWindow, stateBudget: budget } = options;
    const fingerprint = Buffer.alloc(8);
    fingerprint.writeBigUInt64BE(wire.fingerprint);
    const radii = rules.map((rule) => rule?.near?.radius);
    const state = wire.state.length > 0 ? { schema: kindsOf(wire.state), radii, budget } : undefined;
    return { name, fingerprint: [...fingerprint], seats, spectators, createOnJoin, broadcastWindow, state };
  });
  return JSON.stringify({
    ...{ listen, kinds, www, allowOrigins, trustProxies, limits, cluster },
    fallback: fallback
      ?.replace(/^\.?\/?/, "/")
      .split("/")
      .map(encodeURIComponent)
      .join("/"),
    store: options.store === false ? undefined : (options.store ?? resolve(".tickwire")),
    admin: admin && { host: admin.host ?? "127.0.0.1", port: admin.port },
    monitorToken: admin?.token,
    hasAdmit: options.admit !== undefined,
    hasFetch: options.fetch !== undefined,
  });
}
