import type { Client } from "../client/client.ts";
import type { AddedRoute as Route } from "../client/extension.ts";
import type { Cmd } from "../codec/error.ts";

/** For each name. Beyond it the game is taken to have no use for that message, and the client warns of each. */
const MAX_KEPT = 50_000;

interface Kept {
  readonly values: { order: number; value: unknown }[];
  readonly stop: () => void;
}

/**
 * Keeps each kind of message until it has its first handler, so that a game may load a scene after its join.
 * @internal
 */
export class Backlog {
  readonly #client: Client<"codec">;
  readonly #kept = new Map<Cmd, Kept>();
  /** What the handlers that were just added are about to get. */
  readonly #claimed = new Map<Kept, Route[]>();
  #count = 0;

  constructor(client: Client<"codec">, names: Iterable<string>) {
    this.#client = client;
    for (const name of names) {
      const values: Kept["values"] = [];
      const stop = client.observe(name, (value) => {
        if (values.push({ order: this.#count++, value }) < MAX_KEPT) return;
        this.#kept.delete(name);
        stop();
      });
      this.#kept.set(name, { values, stop });
    }
  }

  claim(route: Route): void {
    const kept = this.#kept.get(route.cmd);
    if (!kept) return;
    if (this.#claimed.size === 0) {
      // Once the code that adds handlers has added them all, and before anything newer.
      const release = this.#client.hold();
      queueMicrotask(() => {
        this.#replay();
        release();
      });
    }
    kept.stop();
    this.#claimed.set(kept, [...(this.#claimed.get(kept) ?? []), route]);
  }

  #replay(): void {
    const due = [...this.#claimed].flatMap(([{ values }, routes]) => values.map((kept) => ({ ...kept, routes })));
    for (const [route] of this.#claimed.values()) this.#kept.delete((route as Route).cmd);
    this.#claimed.clear();
    for (const { value, routes } of due.sort((a, b) => a.order - b.order))
      for (const route of routes) route.replay(value);
  }
}
