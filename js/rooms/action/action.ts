import type { Client } from "../../client/client.ts";
import { checkInteger } from "../../codec/encoding.ts";
import { fail } from "../../codec/error.ts";
import type { Timing } from "../../codec/timing.ts";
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
  #own: { index: number; key: unknown; prediction: Prediction } | undefined;
  /** The room's answers say which of these they are about. */
  #predictions = 0;

  constructor(wire: Wire, mirror: Mirror, client: Client<"codec">, timing: Timing) {
    this.#wire = wire;
    this.#mirror = mirror;
    this.#client = client;
    this.#timing = timing;
  }

  predict(name: unknown, key: unknown, options: unknown, hz: number): Prediction {
    const [index, { input }, client] = [mapIndexOf(this.#wire.state, name), this.#wire, this.#client];
    const member = this.#mirror.members[index] as Member;
    if (!input || hz === 0)
      fail("BAD_ARGUMENT", "predict needs an input in the protocol, and room.inputs on the server");
    const request = newWriter().writeVarint(index);
    if (member.table.key === "string") request.writeUTF(key as string);
    else request.writeVarint(checkInteger(key as number, 0, 0xffffffff, "the key"));

    const send = (value: unknown): boolean => {
      this.claim();
      return client.state !== "closed" && client.send(INPUT, value as never);
    };
    const link = { member, key, input, hz, wasm: this.#mirror.wasm, timing: this.#timing, send };
    const isSame = this.#own?.index === index && this.#own.key === key;
    const prediction = new Prediction(link, options, isSame ? this.#own?.prediction : undefined);
    this.stop();
    this.#own = { index, key, prediction };
    if (client.state === "closed") this.stop();
    else if (!client.send(PREDICT, request)) {
      this.stop();
      fail("QUEUE_FULL", "the outbox has no room to start a prediction");
    } else if (this.#predictions++ === 0) client.handle(OWN, (bytes) => this.#reconcile(bytes as Uint8Array));
    return prediction;
  }

  interpolate(name: unknown): Interpolation<unknown, unknown> {
    const index = mapIndexOf(this.#wire.state, name);
    const playback = (this.#playback ??= new Playback(this.#mirror, this.#client, () => this.#timing.now()));
    return {
      sample: () => {
        const entries = playback.sample(index, this.#timing.now());
        if (this.#own?.index === index) entries.delete(this.#own.key);
        return entries;
      },
    };
  }

  claim(): void {
    this.#playback?.claim();
  }

  stop(): void {
    this.#own?.prediction.stop();
  }

  #reconcile(bytes: Uint8Array): void {
    const body = readerOf(bytes);
    if (body.readVarint() === this.#predictions) this.#own?.prediction.reconcile(body);
  }
}
