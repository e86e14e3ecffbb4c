import type { Client } from "../../client/client.ts";
import { checkInteger } from "../../codec/encoding.ts";
import { fail } from "../../codec/error.ts";
import type { Timing } from "../../codec/timing.ts";
import type { Writer } from "../../codec/writer.ts";
import { mapIndexOf } from "../../protocol/state.ts";
import { INPUT, OWN, PREDICT, type Wire } from "../../protocol/wire.ts";
import { newWriter, readerOf } from "../core.ts";
import type { Member } from "../state/member.ts";
import type { Mirror } from "../state/mirror.ts";
import { Playback } from "./playback.ts";
import { Prediction } from "./prediction.ts";

/** The entries of one of the state's maps, a little in the past, where they move smoothly. */
export interface Interpolation<Key, Value> {
  /** The entries as they should be drawn now, but for the predicted one. Call it in every frame. */
  sample(): Map<Key, Value>;
}

/**
 * A joined room's prediction and interpolation.
 * @internal
 */
export class Action {
  readonly #wire: Wire;
  readonly #mirror: Mirror;
  readonly #client: Client<"codec">;
  readonly #timing: Timing;
  #playback: Playback | undefined;
  #own: { index: number; key: unknown; prediction: Prediction; request: Writer } | undefined;
  /** The room's answers say which of these they are about. */
  #predictions = 0;
  #hz: number;
  /** The session is lost, and the next is not in its seat yet. */
  #isWaiting = false;

  constructor(wire: Wire, mirror: Mirror, client: Client<"codec">, timing: Timing, hz: number) {
    this.#wire = wire;
    this.#mirror = mirror;
    this.#client = client;
    this.#timing = timing;
    this.#hz = hz;
  }

  predict(name: unknown, key: unknown, options: unknown): Prediction {
    const [index, { input }, client] = [mapIndexOf(this.#wire.state, name), this.#wire, this.#client];
    const member = this.#mirror.members[index] as Member;
    if (!input || this.#hz === 0)
      fail("BAD_ARGUMENT", "predict needs an input in the protocol, and room.inputs on the server");
    const request = newWriter().writeVarint(index);
    if (member.table.key === "string") request.writeUTF(key as string);
    else request.writeVarint(checkInteger(key as number, 0, 0xffffffff, "the key"));

    const send = (value: unknown): boolean => {
      this.claim();
      return !this.#isWaiting && client.state !== "closed" && client.send(INPUT, value as never);
    };
    const hz = (): number => this.#hz;
    const link = { member, key, input, hz, wasm: this.#mirror.wasm, timing: this.#timing, send };
    const isSame = this.#own?.index === index && this.#own.key === key;
    const prediction = new Prediction(link, options, isSame ? this.#own?.prediction : undefined);
    this.stop();
    if (!this.#own && client.state !== "closed") client.handle(OWN, (bytes) => this.#reconcile(bytes as Uint8Array));
    this.#own = { index, key, prediction, request };
    if (client.state === "closed") this.stop();
    else if (!this.#isWaiting) this.#announce(request);
    return prediction;
  }

  interpolate(name: unknown): Interpolation<unknown, unknown> {
    const index = mapIndexOf(this.#wire.state, name);
    const isNew = !this.#playback;
    const playback = (this.#playback ??= new Playback(this.#mirror, this.#client, () => this.#timing.now()));
    if (isNew && !this.#isWaiting) playback.announce();
    return {
      sample: () => {
        const entries = playback.sample(index, this.#timing.now());
        if (this.#own?.index === index) entries.delete(this.#own.key);
        return entries;
      },
    };
  }

  claim(): void {
    if (!this.#isWaiting) this.#playback?.claim();
  }

  /** Sends nothing until `restart`, since all that it sends builds on what the lost session had. */
  wait(): void {
    [this.#isWaiting, this.#predictions] = [true, 0];
    this.#playback?.forgetClaims();
  }

  /** After a rejoin, or in a room that has been restored. */
  restart(hz: number): void {
    this.#isWaiting = false;
    this.#playback?.announce();
    if (hz === 0) return this.stop();
    this.#hz = hz;
    if (this.#own?.prediction.restart()) this.#announce(this.#own.request);
  }

  stop(): void {
    this.#own?.prediction.stop();
  }

  #announce(request: Writer): void {
    if (!this.#client.send(PREDICT, request)) {
      this.stop();
      fail("QUEUE_FULL", "the outbox has no room to start a prediction");
    }
    this.#predictions++;
  }

  #reconcile(bytes: Uint8Array): void {
    const body = readerOf(bytes);
    if (body.readVarint() === this.#predictions) this.#own?.prediction.reconcile(body);
  }
}
