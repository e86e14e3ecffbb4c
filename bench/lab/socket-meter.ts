import { EventEmitter } from "node:events";
import { WebSocket } from "ws";

const SEGMENT_BYTES = 1448;
/** IPv4, and TCP with timestamps. */
const SEGMENT_HEADER_BYTES = 52;

/** Counts what all of this process's WebSockets receive, and the time that their listeners take, until it is stopped. */
export class SocketMeter {
  /** In WebSocket messages. */
  bytes = 0;
  /** Computed, with each message in segments of its own. */
  bytesWithHeaders = 0;
  millis = 0;

  constructor() {
    WebSocket.prototype.emit = this.#emitter(this);
  }

  reset(): void {
    this.bytes = this.bytesWithHeaders = this.millis = 0;
  }

  stop(): void {
    Reflect.deleteProperty(WebSocket.prototype, "emit");
  }

  #emitter(meter: SocketMeter): (this: WebSocket, event: string | symbol, ...args: unknown[]) => boolean {
    return function (event, ...args) {
      const start = performance.now();
      const result = EventEmitter.prototype.emit.call(this, event, ...args);
      if (event === "message") meter.#count((args[0] as ArrayBuffer).byteLength, performance.now() - start);
      return result;
    };
  }

  #count(size: number, millis: number): void {
    const framed = size + (size < 126 ? 2 : size < 1 << 16 ? 4 : 10);
    this.bytes += size;
    this.bytesWithHeaders += framed + Math.ceil(framed / SEGMENT_BYTES) * SEGMENT_HEADER_BYTES;
    this.millis += millis;
  }
}
