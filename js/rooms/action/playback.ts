import type { Client } from "../../client/client.ts";
import type { RawPlayback } from "../../generated/tickwire_netcode.js";
import { CLAIM_STEPS } from "../../protocol/action.ts";
import { blend } from "../../protocol/blend.ts";
import { SEEN } from "../../protocol/wire.ts";
import { newWriter } from "../core.ts";
import type { Member } from "../state/member.ts";
import type { Mirror } from "../state/mirror.ts";

/** For each member. */
type Frame = { value: unknown; teleported: unknown[] }[];

/**
 * A room's recent states, played a little late. All maps share it, so that the player sees one time.
 * @internal
 */
export class Playback {
  readonly #mirror: Mirror;
  readonly #client: Client<"codec">;
  #raw: RawPlayback;
  readonly #frames = new Map<number, Frame>();
  /** The time that was last drawn, and the one that the room last heard of, in a claim's steps. */
  #drawn: number | undefined;
  #claimed: number | undefined;

  constructor(mirror: Mirror, client: Client<"codec">, now: () => number) {
    this.#mirror = mirror;
    this.#client = client;
    this.#raw = new mirror.wasm.RawPlayback(mirror.time);
    this.#keep(0);
    mirror.listen(() => {
      if (!mirror.isFirst) {
        this.#keep(this.#raw.push(mirror.time, mirror.span, now()));
        return;
      }
      this.#raw.free();
      [this.#raw, this.#drawn] = [new mirror.wasm.RawPlayback(mirror.time), undefined];
      this.#frames.clear();
      this.#keep(0);
    });
  }

  /** The room may keep no history until it is asked. */
  announce(): void {
    if (this.#client.state !== "closed") this.#client.send(SEEN);
  }

  /** Claims are differences, and the next session has heard none. */
  forgetClaims(): void {
    this.#claimed = undefined;
  }

  /** The entries of one map. */
  sample(index: number, now: number): Map<unknown, unknown> {
    const time = this.#raw.advance(now);
    this.#drawn = Math.round(time * CLAIM_STEPS);
    const place = this.#raw.locate(time);
    const [from, to] = [Math.floor(place), Math.ceil(place)].map((frame) => this.#frames.get(frame)?.[index]);
    const [starts, ends] = [from?.value, to?.value] as [Map<unknown, unknown>, Map<unknown, unknown>];
    const schema = (this.#mirror.members[index] as Member).table.value;
    const entries = new Map<unknown, unknown>();
    for (const [key, start] of starts) {
      const end = ends.get(key) ?? start;
      entries.set(key, end === start || to?.teleported.includes(key) ? start : blend(schema, start, end, place % 1));
    }
    return entries;
  }

  /** Tells the room what was drawn, ahead of a packet that it may judge by that. */
  claim(): void {
    const time = this.#drawn;
    if (time === undefined || time === this.#claimed) return;
    const step = newWriter().writeZigzag64(BigInt(time - (this.#claimed ?? 0)));
    if (this.#client.state !== "closed" && this.#client.send(SEEN, step)) this.#claimed = time;
  }

  #keep(number: number): void {
    const replaced = this.#frames.get(number);
    const frame = this.#mirror.members.map(({ value, teleported }, index) => ({
      value,
      teleported: teleported.concat(replaced?.[index]?.teleported ?? []),
    }));
    this.#frames.set(number, frame);
    for (const old of this.#frames.keys()) if (old < this.#raw.first()) this.#frames.delete(old);
  }
}
