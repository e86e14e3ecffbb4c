import type { TickwireError, Cmd } from "../codec/error.ts";
import { whenRejected, type Events } from "./events.ts";
import type { Header } from "./formats.ts";
import { decodeBody, type BodyFormat } from "./payload.ts";
import { Reader, type Origin } from "../codec/reader.ts";
import type { Route } from "./route.ts";
import { wasmInts } from "../bridge/wasm.ts";

/** A call is `[handler id, packet index, body start, body end]`. */
const CALL_LENGTH = 4;
const RECENT_ROUTES = 64;

type Entry = Origin & Route;

/**
 * Maps the ids that Rust's registry resolves packets to onto the game's functions, and calls them.
 * @internal
 */
export class Router {
  interrupted = false;
  readonly #events: Events;
  readonly #entries = new Map<number, Entry>();
  /** The entries by the low bits of their ids: much quicker to look in than the map. */
  readonly #recent = new Array<Entry | undefined>(RECENT_ROUTES).fill(undefined);

  constructor(events: Events) {
    this.#events = events;
  }

  add({ id, cmd, call, type, self }: Route, format: BodyFormat): void {
    const decoding = (reader: unknown): unknown => {
      let payload;
      try {
        payload = decodeBody(format, reader as Reader);
      } catch (warning) {
        if (!this.#events.emit("warning", warning as TickwireError)) console.warn(warning);
        return;
      }
      return call(payload);
    };
    const { little, strings, kind } = format;
    this.#entries.set(id, { id, cmd, type, self, call: type || kind === "binary" ? call : decoding, little, strings });
  }

  get(id: number): Route | undefined {
    return this.#entries.get(id);
  }

  remove(id: number): void {
    this.#entries.delete(id);
    this.#recent[id & (RECENT_ROUTES - 1)] = undefined;
  }

  clear(): void {
    this.#entries.clear();
    this.#recent.fill(undefined);
  }

  /**
   * Makes the `count` calls at `address` in wasm memory, and returns the index of the last packet called.
   * Rust has pushed their bytes, which never change, so a kept `Reader` stays valid; then the count and the names
   * of the header's fields, and their values for each packet.
   */
  run(pushed: unknown[], offset: number, address: number, count: number): number {
    const [bytes, fieldCount] = pushed as [ArrayBuffer | Uint8Array, number];
    const view = new DataView(bytes instanceof Uint8Array ? bytes.buffer : bytes);
    const recent = this.#recent;
    let calls = wasmInts();
    const first = calls[(address >>> 2) + 1] as number;
    let packet = first;
    this.interrupted = false;
    for (let at = address >>> 2, end = at + count * CALL_LENGTH; at < end; at += CALL_LENGTH) {
      // A handler that made wasm memory grow has emptied the view.
      if (calls[at] === undefined) calls = wasmInts();
      const index = calls[at + 1] as number;
      if ((this.interrupted as boolean) && index !== packet) break;
      packet = index;
      const id = calls[at] as number;
      let entry = recent[id & (RECENT_ROUTES - 1)];
      if (entry?.id !== id) entry = recent[id & (RECENT_ROUTES - 1)] = this.#entries.get(id);
      if (entry === undefined) continue;
      try {
        const origin = fieldCount ? { ...entry, header: headerOf(pushed, index - first) } : entry;
        const start = (calls[at + 2] as number) - offset;
        const result = entry.call(new Reader(view, origin, start, (calls[at + 3] as number) - offset));
        if (result !== undefined) this.#watch(result, entry.cmd);
      } catch (cause) {
        this.#failed(cause, entry.cmd);
      }
    }
    return packet;
  }

  #watch(result: unknown, cmd: Cmd): void {
    whenRejected(result, (cause) => {
      this.#failed(cause, cmd);
    });
  }

  #failed(cause: unknown, cmd: Cmd): void {
    this.#events.report(`the handler for command ${JSON.stringify(cmd)}`, cause, cmd);
  }
}

function headerOf(pushed: unknown[], packet: number): Header {
  const count = pushed[1] as number;
  const header: Header = {};
  for (let at = 2; at < 2 + count; at++) header[pushed[at] as string] = pushed[at + count * (packet + 1)] as number;
  return header;
}
