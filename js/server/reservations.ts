import { boolean, shape } from "../codec/checks.ts";
import { TickwireError } from "../codec/error.ts";
import type { Protocol } from "../protocol/protocol.ts";
import { encodeRequest } from "../protocol/request.ts";
import { newWriter, toBase64, type Commands } from "./commands.ts";
import type { HostedRoom } from "./hosted-room.ts";

const settings = shape({ public: boolean });

/**
 * The rooms that `createRoom` has asked for, until each has opened.
 * @internal
 */
export class Reservations {
  readonly #commands: Commands;
  readonly #calls = new Map<number, PromiseWithResolvers<string>>();
  #lastCall = 0;

  constructor(commands: Commands) {
    this.#commands = commands;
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
    room.reserve();
    await room.opening;
    if (room.closure) this.refused(call, room.closure);
    this.#calls.get(call)?.resolve(room.code);
    this.#calls.delete(call);
  }

  refused(call: number, error: TickwireError): void {
    this.#calls.get(call)?.reject(error);
    this.#calls.delete(call);
  }

  stop(): void {
    for (const call of this.#calls.keys())
      this.refused(call, new TickwireError("SHUTTING_DOWN", "the server is closed"));
  }
}
