import type { ArrayBufferSocket, SocketLike } from "../client/options.ts";
import { Lane, type Path } from "./lane.ts";

const [CONNECTING, OPEN, CLOSING, CLOSED] = [0, 1, 2, 3];
/** A script cannot drop TCP. A resuming server takes this code as it does a lost link, and keeps the seat. */
const WILL_RESUME = 4000;
const LINK_LOST = 1006;
/** As a browser does, give up on a close that cannot get through. */
const CLOSE_TIMEOUT = 30_000;

type Data = ArrayBuffer | ArrayBufferView | string;
type Listener<Event> = ((event: Event) => void) | null | undefined;
interface Ending {
  code?: number;
  reason?: string;
}

const sizeOf = (data: Data): number => (typeof data === "string" ? new TextEncoder().encode(data) : data).byteLength;

/**
 * A WebSocket with a lane in each direction between it and the real one.
 * @internal
 */
export class SimulatedSocket implements SocketLike {
  readyState = CONNECTING;
  onopen: Listener<object>;
  onmessage: Listener<{ data: Data }>;
  onclose: Listener<Ending>;
  readonly lanes: readonly [up: Lane, down: Lane];
  readonly #real: (SocketLike | ArrayBufferSocket) &
    Partial<Pick<WebSocket, "bufferedAmount" | "protocol" | "readyState">>;
  readonly #forget: () => void;
  readonly #listening = new AbortController();
  #realEnded = false;
  #closeTimer: ReturnType<typeof setTimeout> | undefined;

  constructor(real: SocketLike | ArrayBufferSocket, up: Path, down: Path, forget: () => void) {
    this.lanes = [new Lane(up), new Lane(down)];
    this.#forget = forget;
    // A real network would still carry what a page sent last, but no timer fires once the page is left.
    if (typeof addEventListener === "function") {
      const { signal } = this.#listening;
      addEventListener("pagehide", () => this.lanes[0].rush(true), { signal });
      addEventListener("pageshow", () => this.lanes[0].rush(false), { signal });
    }
    const ended = ({ code = LINK_LOST, reason = "" }: Ending = {}): void => {
      if (this.#realEnded) return;
      this.#realEnded = true;
      this.#carry(1, 0, () => {
        this.#finish();
        this.onclose?.({ code, reason });
      });
    };
    this.#real = Object.assign(real, {
      binaryType: "arraybuffer",
      onopen: () =>
        this.#carry(1, 0, () => {
          this.readyState = OPEN;
          this.onopen?.({});
        }),
      onmessage: ({ data }: { data: Data }) =>
        this.#carry(1, sizeOf(data), () => {
          if (this.readyState === OPEN) this.onmessage?.({ data });
        }),
      onclose: ended,
      onerror: () => {
        if (!this.#realEnded) this.#carry(1, 0, () => this.cut());
      },
    });
  }

  get bufferedAmount(): number {
    return this.lanes[0].buffered + (this.#real.bufferedAmount ?? 0);
  }

  /** Undefined if the real socket does not tell, since "" would say that the server selected none. */
  get protocol(): string | undefined {
    return this.#real.protocol;
  }

  /** The client then sends what the real socket takes. */
  get sendAs(): "arraybuffer" | undefined {
    return "sendAs" in this.#real ? this.#real.sendAs : undefined;
  }

  send(data: Uint8Array<ArrayBuffer> | ArrayBuffer | string): void {
    if (this.readyState === CONNECTING) throw new DOMException("the socket is still connecting", "InvalidStateError");
    if (this.readyState !== OPEN) return;
    this.#carry(0, sizeOf(data), () => {
      try {
        if (!this.#realEnded && this.#real.readyState !== CLOSING) this.#real.send(data as never);
      } catch (error) {
        // The sender has long returned, so only the link's end can tell it.
        this.cut(`the real socket refused a message: ${String(error)}`);
      }
    });
  }

  close(code?: number, reason?: string): void {
    if (this.readyState === CONNECTING) this.#break("", code, reason);
    if (this.readyState !== OPEN) return;
    this.readyState = CLOSING;
    this.#closeTimer = setTimeout(() => this.cut(), CLOSE_TIMEOUT);
    this.#carry(0, 0, () => {
      this.#finish();
      this.#closeReal(code, reason);
    });
  }

  /** Breaks the link, and loses what is on its way. */
  cut(why = ""): void {
    this.#break(why, WILL_RESUME);
  }

  #break(why: string, code?: number, reason?: string): void {
    if (this.readyState === CLOSED) return;
    this.#finish();
    this.#closeReal(code, reason);
    // A socket never calls back from within `send`, or from within the handler that cut it.
    queueMicrotask(() => this.onclose?.({ code: LINK_LOST, reason: why }));
  }

  #carry(lane: 0 | 1, size: number, deliver: () => void): void {
    if (this.readyState === CLOSED) return;
    if (!this.lanes[lane].push(size, deliver)) this.cut("the simulated network's queue is full");
  }

  #closeReal(code?: number, reason?: string): void {
    if (!this.#realEnded) this.#real.close(code, reason);
  }

  #finish(): void {
    this.readyState = CLOSED;
    clearTimeout(this.#closeTimer);
    for (const lane of this.lanes) lane.clear();
    this.#listening.abort();
    this.#forget();
  }
}
