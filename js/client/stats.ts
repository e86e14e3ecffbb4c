/** What went one way. */
export interface Traffic {
  /** The bytes of the messages. */
  readonly bytes: number;
  /** The packets in them. */
  readonly packets: number;
  /** The WebSocket messages. */
  readonly messages: number;
}

/** What waits in a queue. */
export interface QueueDepth {
  /** The packets. */
  readonly packets: number;
  /** What they count for against the queue's limit: their bytes, and 32 more for each. */
  readonly bytes: number;
}

/** What a client has done since it was made, and what waits in its queues now. */
export interface Stats {
  /** What the sockets delivered. */
  readonly received: Traffic;
  /** What was handed to the sockets, heartbeats included. */
  readonly sent: Traffic;
  /** The packets that wait for the game. */
  readonly inbox: QueueDepth;
  /** The packets that wait for the socket. */
  readonly outbox: QueueDepth;
  /** How many times a lost connection opened again. */
  readonly reconnects: number;
  /** How many packets never left: refused by `send`, replaced through `latest`, past their `ttl`, or unsent at the end. */
  readonly drops: number;
  /** Milliseconds from the last answered heartbeat to its answer. It is right while that is less than the interval. */
  readonly roundTrip: number | undefined;
}
