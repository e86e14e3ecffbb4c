import type { ClientOptions, ReconnectOptions } from "../client/options.ts";
import { anything, callback, mustBe, shape } from "../codec/checks.ts";
import { describe, fail } from "../codec/error.ts";
import type { SeatStorage } from "./memory.ts";

/** The options that a lobby gives each room's client. */
type Passed = Pick<
  ClientOptions,
  | "socket"
  | "shouldReconnect"
  | "connectTimeout"
  | "requestTimeout"
  | "flush"
  | `max${"Batch" | "Buffered" | "Requests" | "Inbox" | "Outbox"}`
>;

/** What a lobby is made with. Resume is always on. */
export interface LobbyOptions extends Passed {
  /** The server's address, or a function that finds it before each attempt: by default that of the page's origin. */
  url?: ClientOptions["url"];
  /** Gives a fresh ticket for each join, rejoin and list. The server's `admit` gets it, and it is in no URL. */
  auth?: () => string | null | undefined | PromiseLike<string | null | undefined>;
  /** Where the seat is remembered for `rejoin`: `sessionStorage` by default, which is one tab's. */
  remember?: SeatStorage;
  /** How attempts to resume and to rejoin are spaced. */
  reconnect?: ReconnectOptions;
}

/**
 * The client checks what it is passed.
 * @internal
 */
export const lobbyOptions = shape({
  url: anything,
  auth: callback,
  remember: (value: unknown, name: string) => {
    const has = (method: string): boolean => typeof (Object(value) as Record<string, unknown>)[method] === "function";
    return ["getItem", "setItem", "removeItem"].every(has) ? value : mustBe(name, "a storage, such as localStorage");
  },
  reconnect: anything,
  socket: anything,
  shouldReconnect: callback,
  connectTimeout: anything,
  requestTimeout: anything,
  flush: anything,
  maxBatch: anything,
  maxBuffered: anything,
  maxRequests: anything,
  maxInbox: anything,
  maxOutbox: anything,
} satisfies Record<keyof LobbyOptions, unknown>);

/**
 * Where the rooms of a kind are. The server's own path, as behind a proxy, and its query are kept.
 * @internal
 */
export function addressOf(server: string | URL = "/", kind: string): string {
  let url: URL | undefined;
  try {
    url = new URL(server, (globalThis as Partial<typeof globalThis>).location?.href);
  } catch {
    // Refused below.
  }
  if (!url || !/^(ws|http)s?:$/.test(url.protocol)) {
    fail("BAD_OPTION", `a lobby's url is such as "ws://127.0.0.1:8084", and "${describe(server)}" is not`);
  }
  const path = `${url.pathname.replace(/\/$/, "")}/rooms/${encodeURIComponent(kind)}`;
  return `${url.protocol.replace("http", "ws")}//${url.host}${path}${url.search}`;
}
