import { fail, TickwireError } from "../codec/error.ts";
import type { Reader } from "../codec/reader.ts";
import type { Protocol } from "../protocol/protocol.ts";
import { wireOf } from "../protocol/wire.ts";
import type { Host } from "./addon.ts";
import type { Answer } from "./commands.ts";
import type { RoomDefinition } from "./definition.ts";
import { errorOf, type Event, type EventOf, type Listener, type SocketEvent } from "./events.ts";
import { admit, fetch } from "./hooks.ts";
import { HostedRoom, type Services } from "./hosted-room.ts";
import { Link } from "./link.ts";
import { monitor } from "./monitor.ts";
import type { ServerOptions } from "./options.ts";
import { Reservations } from "./reservations.ts";
import { restore } from "./saves/restore.ts";
import { Supervisor } from "./supervisor.ts";

const HANDLER_TIMEOUT = 10_000;

/**
 * What differs between a real server and a test's.
 * @internal
 */
export interface Environment extends Pick<Services, "clock" | "seed"> {
  readonly host: Host;
  listening?(event: EventOf<"listening">): void;
  socket?(event: SocketEvent): void;
}

/**
 * A running server's JavaScript side: it takes each of the addon's events to the room or hook that it is for.
 * @internal
 */
export class Engine implements Listener {
  readonly link: Link;
  readonly rooms = new Map<number, HostedRoom>();
  /** Resolves, to the cause if there is one, when the addon has stopped and every room has ended. */
  readonly stopped: Promise<TickwireError | undefined>;
  readonly #options: ServerOptions;
  readonly #environment: Environment;
  readonly #services: Services;
  readonly #reservations: Reservations;
  readonly #addonStopped = Promise.withResolvers<TickwireError | undefined>();
  #isStopping = false;
  /** When the rooms must be saved, once the addon has begun to stop. */
  #deadline: number | undefined;

  constructor(options: ServerOptions, environment: Environment) {
    const { host, clock } = environment;
    const { handlerTimeout = HANDLER_TIMEOUT, onError = (error): void => console.error(error) } = options;
    this.#options = options;
    this.#environment = environment;
    this.link = new Link(host, this);
    const supervisor = new Supervisor(clock, handlerTimeout, onError);
    this.#services = {
      commands: this.link.commands,
      supervisor,
      clock,
      savesRooms: options.store !== false,
      seed: () => environment.seed(),
      beforeSubmit: (step) => this.link.beforeSubmit(step),
    };
    this.#reservations = new Reservations(this.link.commands);
    this.stopped = this.#addonStopped.promise.then(async (error) => {
      this.stop();
      // The addon does not wait for ever, but the game may still be saving.
      const shutdown = new TickwireError("SHUTTING_DOWN", "the server is shutting down");
      await Promise.all([...this.rooms.values()].map((room) => this.#end(room, shutdown)));
      return error;
    });
  }

  createRoom(protocol: Protocol, options: unknown, settings: unknown = {}): Promise<string> {
    if (this.#isStopping) fail("SHUTTING_DOWN", "the server is closed");
    if (wireOf(protocol).fingerprint !== this.#definitionOf(protocol.name).protocol.wire.fingerprint) {
      fail("OUTDATED", `the server's rooms have another declaration of "${protocol.name}"`);
    }
    return this.#reservations.ask(protocol, options, settings);
  }

  stop(): void {
    this.#isStopping = true;
    this.#reservations.stop();
    this.link.commands.add({ server: "stop" });
  }

  packet(room: number, player: number, cmd: number, seq: number, body: Reader): void {
    this.rooms.get(room)?.sessions.get(player)?.receive(cmd, seq, body);
  }

  event(event: Event): void {
    const { supervisor } = this.#services;
    switch (event.type) {
      case "listening":
        return this.#environment.listening?.(event);
      case "stopped":
        return this.#addonStopped.resolve(event.error ? errorOf(event.error) : undefined);
      case "stopping":
        this.#deadline = this.#services.clock.now() + event.patience;
        for (const room of this.rooms.values()) room.stop(this.#deadline);
        return;
      case "open":
      case "restore": {
        const room = new HostedRoom(this.#definitionOf(event.kind), event, this.#services);
        this.rooms.set(room.id, room);
        if (event.type === "open") room.open(event);
        else restore(room, event.save);
        return this.#deadline === undefined ? undefined : room.stop(this.#deadline);
      }
      case "reserved":
        return void this.#reservations.reserved(event.call, this.#room(event.room));
      case "notReserved":
        return this.#reservations.refused(event.call, errorOf(event.error));
      case "vacated":
        return void this.#end(this.#room(event.room));
      case "admit":
        return admit(event, this.#options, supervisor, this.#answerTo(event.call));
      case "fetch":
        return fetch(event, this.#options, supervisor, this.#answerTo(event.call));
      case "monitor":
        return this.#answerTo(event.call)(monitor(event, [...this.rooms.values()]));
      case "socketData":
      case "socketClosed":
        return this.#environment.socket?.(event);
      default:
        // A save may be answered after its room has ended.
        return this.rooms.get(event.room)?.handle(event);
    }
  }

  /** The addon tells of no room before it opens, or after it is vacated. */
  #room(id: number): HostedRoom {
    return this.rooms.get(id) as HostedRoom;
  }

  #definitionOf(name: string): RoomDefinition {
    const definition = this.#options.rooms.find(({ protocol }) => protocol.name === name);
    return definition ?? fail("BAD_ROOM", `the server has no rooms of the protocol "${name}"`);
  }

  #answerTo(call: number): (answer: Answer) => void {
    return (answer) => this.link.commands.add({ answer: { call, answer } });
  }

  async #end(room: HostedRoom, error?: TickwireError): Promise<void> {
    await room.end(error);
    this.rooms.delete(room.id);
  }
}
