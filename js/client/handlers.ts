import { wasmBytes, wasmInts } from "../bridge/wasm.ts";
import type { Encoding } from "../codec/encoding.ts";
import type { Cmd } from "../codec/error.ts";
import { Reader, type Header, type Origin } from "../codec/reader.ts";
import { whenRejected, type Events } from "./events.ts";
import type { Route } from "./route.ts";

/** A call is `[handler id, packet index, body start, body end]`. */
const CALL_LENGTH = 4;
const RECENT_ENTRIES = 64;

interface Entry extends Origin {
  readonly id: number;
  readonly route: Route;
  readonly call: (reader: Reader) => unknown;
}

/**
 * The game's functions, by the ids that Rust's router resolves packets to.
 * @internal
 */
export class Handlers {
  interrupted = false;
  readonly #events: Events;
  readonly #entries = new Map<number, Entry>();
  /** The entries by the low bits of their ids: much quicker to look in than the map. */
  readonly #recent = new Array<Entry | undefined>(RECENT_ENTRIES).fill(undefined);

  constructor(events: Events) {
    this.#events = events;
  }

  add(route: Route, { little, strings }: Encoding, call: Entry["call"]): void {
    this.#entries.set(route.id, { id: route.id, cmd: route.cmd, little, strings, route, call });
  }

  get(id: number): Route | undefined {
    return this.#entries.get(id)?.route;
  }

  remove(id: number | undefined): void {
    if (id === undefined) return;
    this.#entries.delete(id);
    this.#recent[id & (RECENT_ENTRIES - 1)] = undefined;
  }

  clear(): void {
    this.#entries.clear();
    this.#recent.fill(undefined);
  }

  /** See `Host.deliver`. The readers get the message's own buffer or a copy, so they stay valid when they are kept. */
  deliver(address: number, count: number, bytes: number, message?: ArrayBuffer, headers?: Header[]): number {
    const from = address >>> 2;
    const to = from + count * CALL_LENGTH;
    const recent = this.#recent;
    let calls = wasmInts();
    const first = calls[from + 1] as number;
    const offset = message ? 0 : (calls[from + 2] as number);
    const view = new DataView(message ?? copy((bytes >>> 0) + offset, (calls[to - 1] as number) - offset));

    let packet = first;
    this.interrupted = false;
    for (let at = from; at < to; at += CALL_LENGTH) {
      // A handler that made wasm memory grow has emptied the view.
      if (calls.length === 0) calls = wasmInts();
      const index = calls[at + 1] as number;
      if ((this.interrupted as boolean) && index !== packet) break;
      packet = index;
      const id = calls[at] as number;
      let entry = recent[id & (RECENT_ENTRIES - 1)];
      if (entry?.id !== id) entry = recent[id & (RECENT_ENTRIES - 1)] = this.#entries.get(id);
      if (entry === undefined) continue;
      try {
        const origin = headers ? withHeader(entry, headers[index - first]) : entry;
        const start = (calls[at + 2] as number) - offset;
        const result = entry.call(new Reader(view, origin, start, (calls[at + 3] as number) - offset));
        if (result !== undefined) this.#watch(result, entry.cmd);
      } catch (cause) {
        this.#failed(cause, entry.cmd);
      }
    }
    return packet;
  }

  call({ cmd, handler }: Route, payload: unknown): void {
    try {
      this.#watch(handler(payload), cmd);
    } catch (cause) {
      this.#failed(cause, cmd);
    }
  }

  #watch(result: unknown, cmd: Cmd): void {
    whenRejected(result, (cause) => this.#failed(cause, cmd));
  }

  #failed(cause: unknown, cmd: Cmd): void {
    this.#events.report(`the handler for command ${JSON.stringify(cmd)}`, cause, cmd);
  }
}

function copy(address: number, size: number): ArrayBuffer {
  return wasmBytes().slice(address, address + size).buffer;
}

function withHeader({ cmd, little, strings }: Origin, header: Header | undefined): Origin {
  return { cmd, little, strings, header };
}
