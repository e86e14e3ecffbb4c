import { DEFAULT_ENCODING, type Encoding } from "./encoding.ts";
import { TickwireError, type Cmd, type ErrorCode } from "./error.ts";
import { Events, whenRejected } from "./events.ts";
import { Reader, type Origin } from "./reader.ts";
import { uniqueId, type Route } from "./route.ts";

/** A buffer of its own would cost a message more than all its packets do, so runs share one of this size. */
const SLAB_BYTES = 32 << 10;
/** A call is `[handler id, packet index, body start, body end]`. */
const CALL_LENGTH = 4;

/**
 * Answers the calls of `src/js/host.rs`. Nothing may throw from here: it would unwind through wasm.
 * @internal
 */
export class Host {
  readonly events = new Events();
  encoding: Encoding = DEFAULT_ENCODING;
  readonly #routes = new Map<number, Route & Origin>();
  readonly #promises = new Map<number, (error: TickwireError | undefined) => void>();
  #interrupted = false;
  #calls = new Int32Array();
  /** Only ever appended to, so that a kept `Reader` stays valid. */
  #slab = new Uint8Array();
  #slabView = new DataView(this.#slab.buffer);
  #slabUsed = 0;

  add({ id, cmd, call, self }: Route): void {
    this.#routes.set(id, { id, cmd, call, self, little: this.encoding.little });
  }

  remove(id: number | undefined): void {
    if (id !== undefined) this.#routes.delete(id);
  }

  /** A promise that Rust settles through the ticket that `start` hands it. */
  promise(start: (ticket: number) => void): Promise<void> {
    return new Promise((resolve, reject) => {
      const ticket = uniqueId();
      this.#promises.set(ticket, (error) => {
        if (error) reject(error);
        else resolve();
      });
      start(ticket);
    });
  }

  clear(): void {
    this.events.clear();
    this.#routes.clear();
  }

  /** Both arrays lie in wasm memory, which a handler may move, so they are copied before the first call. */
  deliver(bytes: Uint8Array, offset: number, callsInWasm: Uint32Array): number {
    const shift = this.#store(bytes) - offset;
    const view = this.#slabView;
    const count = callsInWasm.length;
    if (count > this.#calls.length) this.#calls = new Int32Array(count * 2);
    const calls = this.#calls;
    calls.set(callsInWasm);

    this.#interrupted = false;
    let packet = 0;
    let route: (Route & Origin) | undefined;
    for (let at = 0; at < count; at += CALL_LENGTH) {
      const index = calls[at + 1] as number;
      if ((this.#interrupted as boolean) && index !== packet) break;
      packet = index;
      const id = calls[at] as number;
      if (route?.id !== id) route = this.#routes.get(id);
      if (route === undefined) continue;
      try {
        const start = (calls[at + 2] as number) + shift;
        const result = route.call.call(route.self, new Reader(view, route, start, (calls[at + 3] as number) + shift));
        if (result !== undefined) this.#watch(result, route.cmd);
      } catch (cause) {
        this.#handlerFailed(cause, route.cmd);
      }
    }
    return packet;
  }

  interrupt(): void {
    this.#interrupted = true;
  }

  opened(): void {
    this.events.emit("open", undefined);
  }

  closed(code: number, reason: string, error: TickwireError | undefined, unsent: number): void {
    this.events.emit("close", { code, reason, error, unsent });
  }

  warned(warning: TickwireError): boolean {
    return this.events.emit("warning", warning);
  }

  settled(ticket: number, error: TickwireError | undefined): void {
    this.#promises.get(ticket)?.(error);
    this.#promises.delete(ticket);
  }

  error(code: ErrorCode, message: string, cmd: Cmd | undefined): TickwireError {
    return new TickwireError(code, message, { cmd });
  }

  /** Copies `bytes` into the slab, and returns where they start. */
  #store(bytes: Uint8Array): number {
    if (this.#slabUsed + bytes.length > this.#slab.length) {
      this.#slab = new Uint8Array(Math.max(SLAB_BYTES, bytes.length));
      this.#slabView = new DataView(this.#slab.buffer);
      this.#slabUsed = 0;
    }
    const start = this.#slabUsed;
    this.#slab.set(bytes, start);
    this.#slabUsed += bytes.length;
    return start;
  }

  #watch(result: unknown, cmd: Cmd): void {
    whenRejected(result, (cause) => {
      this.#handlerFailed(cause, cmd);
    });
  }

  #handlerFailed(cause: unknown, cmd: Cmd): void {
    this.events.report(`the handler for command ${JSON.stringify(cmd)}`, cause, cmd);
  }
}
