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
    WebSocket.prototype.dispatchEvent = this.#dispatcher(this);
  }

  reset(): void {
    this.bytes = this.bytesWithHeaders = this.millis = 0;
  }

  stop(): void {
    Reflect.deleteProperty(WebSocket.prototype, "dispatchEvent");
  }

  #dispatcher(meter: SocketMeter): (this: WebSocket, event: Event) => boolean {
    return function (event) {
      const start = performance.now();
      const result = EventTarget.prototype.dispatchEvent.call(this, event);
      if (event instanceof MessageEvent)
        meter.#count((event.data as ArrayBuffer).byteLength, performance.now() - start);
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
