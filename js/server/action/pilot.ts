import { fail } from "../../codec/error.ts";
import type { Reader } from "../../codec/reader.ts";
import { CLAIM_STEPS } from "../../protocol/action.ts";
import { INPUT, OWN, readBody, SEEN } from "../../protocol/wire.ts";
import type { HostedRoom } from "../hosted-room.ts";
import type { Session } from "../session.ts";
import type { View } from "../state/view.ts";
import { InputLine, type Input } from "./input-line.ts";
import { Owned } from "./owned.ts";

/**
 * One player's part in an action game: their inputs, the entry that they predict, and the time that they have drawn.
 * @internal
 */
export class Pilot {
  claim: number | undefined;
  /** How many their page has started. */
  predictions = 0;
  owned: Owned | undefined;
  readonly #room: HostedRoom;
  readonly #session: Session;
  readonly #line: InputLine | undefined;

  constructor(room: HostedRoom, session: Session, hz: number) {
    this.#room = room;
    this.#session = session;
    this.#line = hz > 0 ? new InputLine(hz, (isPaused) => session.hold("inputs", isPaused)) : undefined;
  }

  /** Throws if the packet is malformed. */
  receive(cmd: number, body: Reader): void {
    const [{ wire, publisher }, line] = [this.#room, this.#line];
    if (!publisher) fail("BAD_MESSAGE", "the room has no state");
    if (cmd === SEEN) {
      if (body.bytesAvailable > 0) this.claim = (this.claim ?? 0) + Number(body.readZigzag64()) / CLAIM_STEPS;
      publisher.keepHistory();
      return;
    }
    if (!line || !wire.input) fail("BAD_MESSAGE", "the room takes no inputs from this player");
    if (cmd === INPUT) return line.add(readBody(body, wire.input), this.claim);

    const index = body.readVarint();
    const member = publisher.members[index];
    if (!member?.table.key) fail("BAD_MESSAGE", `the state has no map number ${index}`);
    const owned = new Owned(
      member,
      index,
      member.table.key === "u32" ? body.readVarint() : body.readUTF(),
      ++this.predictions,
    );
    line.after(() => ([this.owned, line.done] = [owned, 0]));
  }

  /** Runs `task` after the inputs that have come so far. */
  after(task: () => void): void {
    if (this.#line) this.#line.after(task);
    else task();
  }

  step(following: number, run: (input: Input) => void): void {
    this.#line?.step(following, run);
  }

  report(state: Record<string, unknown>, views: View[]): void {
    const body = this.owned?.report(state, views[this.owned.index], this.#line?.done ?? 0);
    if (body) this.#session.send(OWN, 0, body);
  }

  close(): void {
    this.#line?.close();
  }
}
