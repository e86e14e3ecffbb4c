import type { Format, FormatKind, Header } from "./formats.ts";
import type { Transform } from "./transform.ts";

/** The part of a WebSocket that a client uses. It also sets the four `on…` properties, and `binaryType`. */
export interface SocketLike {
  send(data: Uint8Array<ArrayBuffer> | string): void;
  close(code?: number, reason?: string): void;
}

/** What a client is made with. Times are in milliseconds, and sizes in bytes. */
export interface ClientOptions<Kind extends FormatKind = "binary"> {
  /** The server's address. */
  url: string;
  /** How long connecting may take: 8,000 by default. */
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
  socket?: (url: string, protocols: string[]) => SocketLike;
}

/** What one send can set. */
export interface SendOptions {
  /** Values for the header's other fields. */
  header?: Readonly<Header>;
}

/** Options that name a JSON or text format, from which the client's type follows. */
export type TextualOptions<Kind extends "json" | "text"> = Omit<ClientOptions<NoInfer<Kind>>, "format"> & {
  format: (Kind | { type: Kind }) & Format<NoInfer<Kind>>;
};
