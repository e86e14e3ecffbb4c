// Remembers a page's seat, so that it can be taken again after a reload.
import { log } from "../client/events.ts";
import { TOKEN_BYTES } from "../protocol/request.ts";

/** Where a lobby remembers its seat, such as `localStorage`. Its methods may be async. */
export interface SeatStorage {
  /** The text under this key, if there is one. */
  getItem(key: string): string | null | undefined | PromiseLike<string | null | undefined>;
  /** Keeps a text. */
  setItem(key: string, value: string): unknown;
  /** Forgets it. */
  removeItem(key: string): unknown;
}

/** @internal */
export interface Remembered {
  readonly code: string;
  readonly player: number;
  readonly token: readonly number[];
  /** The room's, when the page last heard of it. */
  history?: number;
}

/**
 * A storage that fails, as one does when it is full or forbidden, costs the rejoin and nothing else.
 * @internal
 */
export class Memory {
  readonly #key: string;
  readonly #storage: SeatStorage;

  constructor(key: string, storage: SeatStorage = defaultStorage()) {
    this.#key = key;
    this.#storage = storage;
  }

  async recall(): Promise<Remembered | undefined> {
    try {
      const seat = JSON.parse((await this.#storage.getItem(this.#key)) ?? "{}") as Partial<Remembered>;
      const { code, player = 0, token, history } = seat;
      const isSeat = typeof code === "string" && player > 0 && player === player >>> 0 && token?.length === TOKEN_BYTES;
      return isSeat ? { code, player, token, history } : undefined;
    } catch (error) {
      log("warn", error);
      return undefined;
    }
  }

  keep(seat: Remembered): Promise<void> {
    return this.#change(() => this.#storage.setItem(this.#key, JSON.stringify(seat)));
  }

  /** Unless a later seat has taken its place. */
  async update(seat: Remembered): Promise<void> {
    if (await this.#has(seat)) await this.keep(seat);
  }

  /** Unless a later seat has taken its place. */
  async forget(seat: Remembered): Promise<void> {
    if (await this.#has(seat)) await this.#change(() => this.#storage.removeItem(this.#key));
  }

  async #has({ token }: Remembered): Promise<boolean> {
    return String((await this.recall())?.token) === String(token);
  }

  async #change(change: () => unknown): Promise<void> {
    try {
      await change();
    } catch (error) {
      log("warn", error);
    }
  }
}

/** @internal */
export function storageInMemory(): SeatStorage {
  const items = new Map<string, string>();
  return { getItem: (key) => items.get(key), setItem: items.set.bind(items), removeItem: items.delete.bind(items) };
}

function defaultStorage(): SeatStorage {
  try {
    // Node has one for the whole process, which its players must not share.
    if ("document" in globalThis) return sessionStorage;
  } catch {
    // A sandboxed frame may not have one.
  }
  return storageInMemory();
}
