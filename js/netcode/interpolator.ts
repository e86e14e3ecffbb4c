import type { RawInterpolator } from "../generated/tickwire_netcode.js";
import { expectObject, makeError, optional, refuseUnknown, strict } from "./error.ts";
import { Layout, type FieldKind, type State } from "./fields.ts";
import { wasm } from "./wasm.ts";

/** The settings of an {@link Interpolator}, with times in milliseconds. */
export interface InterpolatorOptions<Name extends string> {
  /** The numbers that each entity has, such as `{ x: "linear", y: "linear", heading: "radians" }`. */
  fields: Record<Name, FieldKind>;
  /** The least render delay. Default: 50. */
  minDelay?: number;
  /** The greatest render delay. Default: 500. */
  maxDelay?: number;
  /** How long an entity moves on after its last snapshot. Default: 100. */
  maxExtrapolation?: number;
  /** A longer move between two snapshots, over all linear fields, is a teleport. Default: Infinity. */
  teleportDistance?: number;
  /** How many entities there may be. Default: 10,000. */
  maxEntities?: number;
}

/** Shows remote entities slightly in the past, between two of the server's snapshots. */
export class Interpolator<Name extends string, Id = number> {
  readonly #raw: RawInterpolator;
  readonly #layout: Layout<Name>;
  /** Keys only rise, so this map's order is also the order in which the wasm lists its entities. */
  readonly #keys = new Map<Id, number>();
  #nextKey = 0;

  /** An interpolator with no entities. */
  constructor(options: InterpolatorOptions<Name>) {
    expectObject(options, "BAD_OPTION", "the options");
    const { fields, minDelay, maxDelay, maxExtrapolation, teleportDistance, maxEntities, ...unknown } = options;
    refuseUnknown(unknown);
    this.#layout = new Layout(fields);
    const numbers = [minDelay, maxDelay, maxExtrapolation, teleportDistance, maxEntities].map(optional);
    this.#raw = new (wasm().RawInterpolator)(this.#layout.kinds, ...numbers);
  }

  /** Keeps Vue from wrapping it in a Proxy, behind which private fields throw. */
  get [Symbol.toStringTag](): string {
    return "Interpolator";
  }

  /** The render delay that is being aimed at, on top of the network's least latency. */
  get delay(): number {
    return this.#raw.delay();
  }

  /** The server time that the last {@link sample} showed, which a server needs to judge a shot. */
  get renderTime(): number | undefined {
    return this.#raw.render_time();
  }

  /** Adds a snapshot as it arrives. Returns false, and ignores it, if the entity has a later one. */
  push(id: Id, serverTime: number, state: State<Name>, now: number = performance.now()): boolean {
    return this.#add(id, serverTime, state, now, false);
  }

  /** Like {@link push}, but the entity jumps to this state when its time comes. */
  teleport(id: Id, serverTime: number, state: State<Name>, now: number = performance.now()): boolean {
    return this.#add(id, serverTime, state, now, true);
  }

  /** Every entity as it should be drawn now. The map and its states are the caller's to keep. */
  sample(now: number = performance.now()): Map<Id, State<Name>> {
    const values = this.#raw.sample(strict(now));
    const states = new Map<Id, State<Name>>();
    for (const id of this.#keys.keys()) states.set(id, this.#layout.unpack(values, states.size));
    return states;
  }

  /** Forgets an entity. Returns whether it was there. */
  remove(id: Id): boolean {
    const key = this.#keys.get(id);
    if (key !== undefined) this.#raw.remove(key);
    return this.#keys.delete(id);
  }

  /** Forgets all entities and the server's timeline, as is needed on joining another room. */
  clear(): void {
    this.#raw.clear();
    this.#keys.clear();
  }

  #add(id: Id, serverTime: number, state: State<Name>, now: number, teleport: boolean): boolean {
    // A misspelt property would otherwise make one entity of them all.
    if (id === undefined || id === null || Number.isNaN(id)) {
      throw makeError("BAD_ARGUMENT", `an entity's id cannot be ${String(id)}`);
    }
    const values = this.#layout.pack(state);
    const key = this.#keys.get(id) ?? this.#nextKey++;
    const added = this.#raw.push(key, strict(serverTime), values, strict(now), teleport);
    this.#keys.set(id, key);
    return added;
  }
}
