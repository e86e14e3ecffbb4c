import type { HostedRoom } from "../hosted-room.ts";
import type { Player } from "../player.ts";
import type { Seat } from "../seat.ts";
import type { Input } from "./input-line.ts";

/** After a longer stall, no queue has anything more to give. */
const LONGEST_STALL = 1000;

/**
 * Runs the players' inputs, step by step.
 * @internal
 */
export class Inputs {
  readonly hz: number;
  readonly #room: HostedRoom;
  readonly #apply: (player: Player, input: unknown) => unknown;
  readonly #start: number;
  #steps = 0;

  constructor(room: HostedRoom, hz: number, start: number, apply: (player: Player, input: unknown) => unknown) {
    this.#room = room;
    this.hz = hz;
    this.#start = start;
    this.#apply = apply;
  }

  /** Takes the steps that are due at `time`. */
  advance(time: number): void {
    const due = Math.floor(((time - this.#start) * this.hz) / 1000 + 1e-6);
    this.#steps = Math.max(this.#steps, due - Math.ceil((LONGEST_STALL * this.hz) / 1000));
    while (this.#steps < due) {
      const following = due - ++this.#steps;
      for (const seat of this.#room.seats.values())
        seat.session?.pilot?.step(following, (input) => this.#run(seat, input));
    }
  }

  #run(seat: Seat, { value, claim }: Input): void {
    const room = this.#room;
    if (seat.isDismissed) return;
    const what = (): string => room.describe("inputs");
    const failed = (thrown: unknown): void => seat.dismiss(room.supervisor.explain(what(), thrown, "KICKED"));
    void room.run(() => room.actFor(seat, claim, () => this.#apply(seat.player, value)), { what, failed });
  }
}
