/** The part of a WebSocket that a client uses. It also sets the four `on…` properties, and `binaryType`. */
export interface SocketLike {
  send(data: Uint8Array<ArrayBuffer> | string): void;
  close(code?: number, reason?: string): void;
}

/** What a client is made with. Times are in milliseconds, and sizes in bytes. */
export interface ClientOptions {
  /** The server's address. */
  url: string;
  /** How long connecting may take: 8,000 by default. */
  connectTimeout?: number;
  /** The wire format: `"short"` by default. */
  format?: "short";
  /** How much received data may wait for the game: 16 MiB by default. */
  maxInbox?: number;
  /** How much sent data may wait for the socket: 2 MiB by default. */
  maxOutbox?: number;
  /** The subprotocols to offer: none by default. */
  protocols?: string | readonly string[];
  /** Makes each socket. Any WebSocket-shaped object will do. */
  socket?: (url: string, protocols: string[]) => SocketLike;
}
