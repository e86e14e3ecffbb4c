import type { Client } from "./client.ts";
import type { Cmd } from "../codec/error.ts";
import type { ReconnectingInfo } from "./events.ts";
import type { Header } from "../codec/reader.ts";
import type { Body, Format, FormatKind } from "./formats.ts";
import type { MessageType } from "../codec/message.ts";
import type { Transform } from "./transform.ts";

/**
 * The part of a WebSocket that a client uses. It also sets the four `on…` properties and `binaryType`, and reads
 * `readyState`, `bufferedAmount` and `protocol` if the socket has them.
 */
export interface SocketLike {
  /** Sends one WebSocket message. */
  send(data: Uint8Array<ArrayBuffer> | string): void;
  /** Closes the socket. The client does not wait for its close event. */
  close(code?: number, reason?: string): void;
}

/** A socket that takes no `Uint8Array`, as in a mini-game runtime. */
export interface ArrayBufferSocket extends Omit<SocketLike, "send"> {
  /** Asks for binary messages as an `ArrayBuffer`. */
  sendAs: "arraybuffer";
  /** Sends one WebSocket message. */
  send(data: ArrayBuffer | string): void;
}

/** A packet that the client sends by itself. A body that is a function is called each time. */
export type Signal<Kind extends FormatKind = "binary"> =
  | {
      /** The packet's command. */
      cmd: Cmd;
      /** Its body: empty by default. */
      body?: Body<Kind>;
    }
  | {
      /** A typed message. */
      cmd: MessageType<unknown>;
      /** Its value. */
      body: unknown;
    };

/** A command that the client sends at a steady pace while it is open. */
export type Heartbeat<Kind extends FormatKind = "binary"> = Signal<Kind> & {
  /** The time between heartbeats: 2,000 by default. */
  interval?: number;
  /**
   * Ends the connection with `HEARTBEAT_TIMEOUT` when nothing at all arrives for this long. By default that is three
   * intervals, once the server has answered a heartbeat. `Infinity` turns it off.
   */
  timeout?: number;
  /** The command of the server's answers, if it is not the heartbeat's own. */
  reply?: Cmd | MessageType<unknown>;
};

/** How attempts to reconnect are spaced. The waits double, with jitter. */
export interface ReconnectOptions {
  /** The shortest wait: 250 by default. */
  minDelay?: number;
  /** The longest wait: 10,000 by default. */
  maxDelay?: number;
  /** How many attempts in a row are made before the client closes: no limit by default. */
  attempts?: number;
  /** How long a connection must stay open for the count of attempts to start again: 5,000 by default. */
  stableAfter?: number;
}

/** One session, to log in on. What it sends passes the outbox and needs no flush; its replies need no pump. */
export type Link<Kind extends FormatKind = "binary"> = Pick<Client<Kind>, "send" | "request" | "setHeartbeat">;

/** What a client is made with. Times are in milliseconds, and sizes in bytes. */
export interface ClientOptions<Kind extends FormatKind = "binary"> {
  /** The server's address, or a function that finds it before each attempt, such as with a fresh token. */
  url: string | URL | (() => string | URL | PromiseLike<string | URL>);
  /** Logs in on each new socket, before the client counts as open and before anything else is sent. */
  onConnect?: (link: Link<Kind>) => unknown;
  /** Makes a connection that has been open again when it is lost. Off by default. */
  reconnect?: boolean | ReconnectOptions;
  /**
   * Loses no packet when the socket is lost. It implies `reconnect` and `flush: "microtask"`, and needs
   * tickwire-server or its gateway. Off by default.
   */
  resume?: boolean;
  /** Is asked before each attempt to reconnect. `false` closes the client. */
  shouldReconnect?: (info: Omit<ReconnectingInfo, "delay">) => boolean;
  /** Off by default. */
  heartbeat?: Heartbeat<Kind>;
  /** Sent last when the game closes an open client, and if it can be when the page is left. */
  goodbye?: Signal<Kind>;
  /**
   * When handlers run: as packets arrive (`"immediate"`, the default), or in `pump()`. `"manualWhileVisible"` is
   * immediate while the page is hidden, since no frames run then.
   */
  dispatch?: "immediate" | "manual" | "manualWhileVisible";
  /**
   * When sent packets leave: each at once (`"immediate"`, the default), or together, either once the code that
   * sent them has returned or in `flush()`.
   */
  flush?: "immediate" | "microtask" | "manual";
  /** The size at which a batch of packets is split: 16 KiB by default. */
  maxBatch?: number;
  /** How much the socket may hold before packets wait in the outbox: 64 KiB by default. */
  maxBuffered?: number;
  /** How long an attempt to connect may take, with `url()` and `onConnect`: 8,000 by default. */
  connectTimeout?: number;
  /** The wire format: `"short"` by default. */
  format?: Format<Kind>;
  /** Makes the transform of each connection. */
  transform?: () => Transform;
  /** How long a request waits for its reply: 10,000 by default. */
  requestTimeout?: number;
  /** How many requests may wait for their replies: 1,024 by default. */
  maxRequests?: number;
  /** How much received data may wait for the game: 16 MiB by default. */
  maxInbox?: number;
  /** How much sent data may wait for the socket: 2 MiB by default. */
  maxOutbox?: number;
  /** The subprotocols to offer: none by default. */
  protocols?: string | readonly string[];
  /** Makes each socket. Any WebSocket-shaped object will do. */
  socket?: (url: string, protocols: string[]) => SocketLike | ArrayBufferSocket;
}

/** What one send can set. */
export interface SendOptions {
  /** Values for the header's other fields. */
  header?: Readonly<Header>;
  /** While the packet waits, a newer one with the same key takes its place. */
  latest?: string | number;
  /** Drops the packet if it has waited for more milliseconds than this. */
  ttl?: number;
}

/** How much one `pump()` may do. By default, all that waits. */
export interface Budget {
  /** Stops after this many packets. */
  maxPackets?: number;
  /** Stops after the packet during which this much time runs out. */
  maxMillis?: number;
}

/** Options that name a JSON or text format, from which the client's type follows. */
export type TextualOptions<Kind extends "json" | "text"> = Omit<ClientOptions<NoInfer<Kind>>, "format"> & {
  /** The wire format. */
  format: (
    | Kind
    | {
        /** The kind of format. */
        type: Kind;
      }
  ) &
    Format<NoInfer<Kind>>;
};

/** Options whose format is a codec. */
export type CodecOptions = ClientOptions<"codec"> & {
  /** Makes each session's codec. */
  format: Format<"codec">;
};
