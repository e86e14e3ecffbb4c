import { describe, TickwireError } from "../codec/error.ts";
import type { Protocol } from "../protocol/protocol.ts";
import type { Given, ToPlayer } from "../protocol/values.ts";
import { commandOf, writeBody } from "../protocol/wire.ts";
import { newWriter } from "./commands.ts";
import type { Seat } from "./seat.ts";

/**
 * Gives `player.identity` its type: `declare module "tickwire/server" { interface Register { identity: Account } }`.
 */
// eslint-disable-next-line @typescript-eslint/no-empty-object-type -- the game fills it
export interface Register {}

/** What `admit` gives. */
export type Identity = Register extends { identity: infer Declared } ? Declared : unknown;

const MAX_REASON = 4096;

/** Someone in a room. */
export class Player<P extends Protocol = Protocol> {
  /** Their number in this room, from 1, which no other in its history has. Their page has it as `room.playerId`. */
  readonly id: number;
  /** Whether they only watch. */
  readonly isSpectator: boolean;
  readonly #seat: Seat;

  /** @internal */
  constructor(seat: Seat, isSpectator: boolean) {
    this.#seat = seat;
    this.id = seat.id;
    this.isSpectator = isSpectator;
  }

  /** What `admit` last gave for them. */
  get identity(): Identity {
    return this.#seat.identity;
  }

  /** Whether their connection is lost. What they are sent meanwhile reaches them if they resume, but not if they rejoin. */
  get isAway(): boolean {
    return this.#seat.isAway;
  }

  /** Sends them a message. After they have left, it goes nowhere. */
  send<Name extends keyof ToPlayer<P>>(name: Name, ...[value]: Given<ToPlayer<P>[Name]>): void {
    const { cmd, type } = commandOf(this.#seat.wire, "toPlayer", name);
    this.#seat.session?.send(cmd, 0, writeBody(newWriter(), type, value));
  }

  /** Ends their stay with `KICKED`, once any running handler of theirs has finished. No other is started. */
  kick(reason = "the room has removed you"): void {
    this.#seat.dismiss(new TickwireError("KICKED", describe(reason).slice(0, MAX_REASON).toWellFormed()));
  }
}
