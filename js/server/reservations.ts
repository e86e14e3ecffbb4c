import { boolean, shape } from "../codec/checks.ts";
import { TickwireError } from "../codec/error.ts";
import type { Protocol } from "../protocol/protocol.ts";
import { encodeRequest } from "../protocol/request.ts";
import type { Clock } from "./clock.ts";
import { newWriter, toBase64, type Commands } from "./commands.ts";
import type { HostedRoom } from "./hosted-room.ts";

/** How long a room that the server made waits for its first player. */
const KEPT_MILLIS = 5 * 60_000;
/** The seat that keeps such a room open. */
const RESERVATION = 0;

const settings = shape({ public: boolean });

/**
 * The rooms that `createRoom` has asked for, until each has a player.
 * @internal
 */
export class Reservations {
  readonly #commands: Commands;
  readonly #clock: Clock;
  readonly #calls = new Map<number, PromiseWithResolvers<string>>();
  readonly #kept = new Map<HostedRoom, () => void>();
  #lastCall = 0;

  constructor(commands: Commands, clock: Clock) {
    this.#commands = commands;
    this.#clock = clock;
  }

  /** Resolves to the room's code. */
  ask({ name: kind, wire }: Protocol, options: unknown, given: unknown): Promise<string> {
    const { public: isPublic } = settings(given, "createRoom's settings");
    const request = toBase64(encodeRequest(wire, { action: "create", isPublic, options }, newWriter));
    const [call, answer] = [(this.#lastCall = (this.#lastCall + 1) >>> 0), Promise.withResolvers<string>()];
    this.#calls.set(call, answer);
    this.#commands.add({ server: { createRoom: { call, kind, request } } });
    return answer.promise;
  }

  async reserved(call: number, room: HostedRoom): Promise<void> {
    const expiry = this.#clock.at(this.#clock.now() + KEPT_MILLIS, () => this.release(room));
    this.#kept.set(room, expiry);
    room.onSettled = () => this.release(room);
    await room.opening;
    if (room.closure) {
      this.release(room);
      this.refused(call, room.closure);
    }
    this.#calls.get(call)?.resolve(room.code);
    this.#calls.delete(call);
  }

  refused(call: number, error: TickwireError): void {
    this.#calls.get(call)?.reject(error);
    this.#calls.delete(call);
  }

  release(room: HostedRoom): void {
    this.#kept.get(room)?.();
    if (this.#kept.delete(room)) room.command({ free: { player: RESERVATION } });
  }

  stop(): void {
    for (const room of this.#kept.keys()) this.release(room);
    for (const call of this.#calls.keys())
      this.refused(call, new TickwireError("SHUTTING_DOWN", "the server is closed"));
  }
}
