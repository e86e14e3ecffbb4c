import type { Client } from "../../client/client.ts";
import { isPromise, log } from "../../client/events.ts";
import type { Timing } from "../../codec/timing.ts";
import type { RawReplica } from "../../generated/tickwire_netcode.js";
import { kindsOf, type Table } from "../../protocol/state.ts";
import { STATE } from "../../protocol/wire.ts";
import type { Wasm } from "../core.ts";
import { Member } from "./member.ts";
import { Tape } from "./tape.ts";

/** How soon an acknowledgement is tried again, while the outbox is full. */
const RETRY_MILLIS = 250;

/** @internal */
export interface Update {
  readonly bytes: Uint8Array;
  readonly wantsAck: boolean;
  /** It is the whole state, as after a rejoin or a restore. */
  readonly isFirst: boolean;
}

type State = Readonly<Record<string, unknown>>;

/**
 * A page's copy of its room's state.
 * @internal
 */
export class Mirror {
  readonly members: readonly Member[];
  /** From the first update on. */
  state: State | undefined;
  /** The room's time in the last update, and how long its changes took. */
  time = 0;
  span = 0;
  /** Whether the last update was the whole state, whose time need not follow from the one before. */
  isFirst = true;
  readonly wasm: Wasm;
  #replica: RawReplica | undefined;
  readonly #client: Client<"codec">;
  readonly #timing: Timing;
  readonly #listeners = new Set<(state: State) => unknown>();

  constructor(tables: readonly Table[], wasm: Wasm, client: Client<"codec">, timing: Timing) {
    this.members = tables.map((table) => new Member(table));
    this.wasm = wasm;
    this.#client = client;
    this.#timing = timing;
  }

  /** Throws if the update is malformed. */
  apply({ bytes, wantsAck, isFirst }: Update): void {
    if (isFirst || !this.#replica) {
      this.#replica?.free();
      this.#replica = new this.wasm.RawReplica(new Float64Array(kindsOf(this.members.map(({ table }) => table))));
    }
    const replica = this.#replica;
    replica.apply(bytes);
    const [tape, sizes] = [new Tape(replica.numbers(), replica.bytes()), replica.sizes()];
    for (const [index, member] of this.members.entries()) {
      member.apply(tape, isFirst);
      member.bytes += sizes[index] as number;
    }
    const state = Object.fromEntries(this.members.map(({ table, value }) => [table.name, value]));
    [this.state, this.time, this.span, this.isFirst] = [state, replica.time(), replica.span(), isFirst];
    if (wantsAck) this.#acknowledge();
    for (const listener of [...this.#listeners]) if (this.#listeners.has(listener)) call(() => listener(state));
  }

  listen(listener: (state: State) => unknown): () => void {
    const own = (state: State): unknown => listener(state);
    this.#listeners.add(own);
    return () => void this.#listeners.delete(own);
  }

  /** The last state stays. */
  stop(): void {
    this.#listeners.clear();
    this.#replica?.free();
  }

  #acknowledge(): void {
    if (this.#client.state === "closed") return;
    // The game may flush by hand, and have nothing to send.
    if (this.#client.send(STATE)) return this.#client.flush();
    this.#timing.at(this.#timing.now() + RETRY_MILLIS, () => this.#acknowledge());
  }
}

/**
 * A listener that fails goes to the console, and keeps no other from being called.
 * @internal
 */
export function call(listener: () => unknown): void {
  const report = (error: unknown): void => log("error", error);
  try {
    const result = listener();
    if (isPromise(result)) result.then(undefined, report);
  } catch (error) {
    report(error);
  }
}
