import type { Writer } from "../../codec/writer.ts";
import { ABSENT, partsOf, PRESENT, TELEPORTED, type Part } from "../../protocol/action.ts";
import { newWriter } from "../commands.ts";
import { restore } from "../state/snapshot.ts";
import { Tape } from "../state/tape.ts";
import { isVisible, type Member, type View } from "../state/view.ts";

/**
 * The entry that a player predicts. They are told its exact values, since rounded ones would never match their own.
 * @internal
 */
export class Owned {
  /** Its map's place in the state. */
  readonly index: number;
  readonly key: unknown;
  readonly #member: Member;
  readonly #parts: Part[];
  /** Which of the player's predictions it is. */
  readonly #number: number;
  /** What they were last told. */
  #sent: Uint8Array[] = [];
  #done: number | undefined;

  constructor(member: Member, index: number, key: unknown, number: number) {
    this.index = index;
    this.key = key;
    this.#member = member;
    this.#parts = partsOf(member.table);
    this.#number = number;
  }

  /** Its player drew it by their prediction, and so as it is now. */
  putInto(entries: Map<unknown, unknown>, index: number, state: Record<string, unknown>): void {
    if (index !== this.index || this.#sent.length === 0) return;
    const { name, value: schema } = this.#member.table;
    const value = (state[name] as Map<unknown, unknown>).get(this.key);
    if (value == null) entries.delete(this.key);
    else entries.set(this.key, restore(schema, new Tape().write(schema, value, undefined)));
  }

  /** The body of the next packet, if there is news. */
  report(state: Record<string, unknown>, view: View, done: number): Writer | undefined {
    const [member, key, last] = [this.#member, this.key, this.#sent];
    const value = (state[member.table.name] as Map<unknown, unknown>).get(key);
    const isPresent = value != null && isVisible(member, view, key, value);
    this.#sent = (isPresent ? this.#parts : []).map(({ name, type }) => {
      const writer = newWriter();
      type.write(writer, { value: name === undefined ? value : (value as Record<string, unknown>)[name] });
      return writer.toBytes();
    });
    const changed = [...this.#sent.entries()].filter(
      ([index, bytes]) => !last[index] || Buffer.compare(bytes, last[index]),
    );
    if (done === this.#done && changed.length === 0 && last.length === this.#sent.length) return undefined;

    this.#done = done;
    const status = !isPresent ? ABSENT : member.tracker.teleported.has(key) ? TELEPORTED : PRESENT;
    const body = newWriter()
      .writeVarint(this.#number)
      .writeVarint(done >>> 0)
      .writeUnsignedByte(status);
    for (const [index, bytes] of changed) body.writeVarint(index).writeBytes(bytes);
    return body;
  }
}
