import { DEFAULT_ENCODING, type Encoding } from "./encoding.ts";
import { TickwireError, type Cmd, type ErrorCode } from "./error.ts";
import { Events, whenRejected } from "./events.ts";
import { Reader, type Origin } from "./reader.ts";
import { uniqueId, type Route } from "./route.ts";
import { wasmInts } from "./wasm.ts";

/** A call is `[handler id, packet index, body start, body end]`. */
const CALL_LENGTH = 4;
const RECENT_ROUTES = 64;

/**
 * Answers the calls of `src/js/host.rs`. Nothing may throw from here: it would unwind through wasm.
 * @internal
 */
export class Host {
  readonly events = new Events();
  encoding: Encoding = DEFAULT_ENCODING;
  readonly #routes = new Map<number, Route & Origin>();
  /** The routes by the low bits of their ids: much quicker to look in than the map. */
  readonly #recent = new Array<(Route & Origin) | undefined>(RECENT_ROUTES).fill(undefined);
  readonly #promises = new Map<number, (error: TickwireError | undefined) => void>();
  #interrupted = false;

  add({ id, cmd, call }: Route): void {
    this.#routes.set(id, { id, cmd, call, little: this.encoding.little });
  }

  remove(id: number | undefined): void {
    if (id === undefined) return;
    this.#routes.delete(id);
    this.#recent[id & (RECENT_ROUTES - 1)] = undefined;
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
    this.#recent.fill(undefined);
  }

  /** `buffer` never changes, so a kept `Reader` stays valid. The `count` calls lie at `address` in wasm memory. */
  deliver(buffer: ArrayBuffer, offset: number, address: number, count: number): number {
    const view = new DataView(buffer);
    let calls = wasmInts();

    this.#interrupted = false;
    let packet = 0;
    const recent = this.#recent;
    for (let at = address >>> 2, end = at + count * CALL_LENGTH; at < end; at += CALL_LENGTH) {
      // A handler that made wasm memory grow has emptied the view.
      if (calls[at] === undefined) calls = wasmInts();
      const index = calls[at + 1] as number;
      if ((this.#interrupted as boolean) && index !== packet) break;
      packet = index;
      const id = calls[at] as number;
      let route = recent[id & (RECENT_ROUTES - 1)];
      if (route?.id !== id) route = recent[id & (RECENT_ROUTES - 1)] = this.#routes.get(id);
      if (route === undefined) continue;
      try {
        const start = (calls[at + 2] as number) - offset;
        const result = route.call(new Reader(view, route, start, (calls[at + 3] as number) - offset));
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

  #watch(result: unknown, cmd: Cmd): void {
    whenRejected(result, (cause) => {
      this.#handlerFailed(cause, cmd);
    });
  }

  #handlerFailed(cause: unknown, cmd: Cmd): void {
    this.events.report(`the handler for command ${JSON.stringify(cmd)}`, cause, cmd);
  }
}
