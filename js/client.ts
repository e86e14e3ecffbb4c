import { bodyBytes, newWriter, type Body } from "./body.ts";
import { fail, TickwireError, type Cmd } from "./error.ts";
import type { ClientEvents } from "./events.ts";
import type { Core } from "./generated/tickwire.js";
import { Host } from "./host.ts";
import type { ClientOptions } from "./options.ts";
import { groupOf, type Receiver } from "./receiver.ts";
import { newRoute, type Handler, type Route } from "./route.ts";
import { newCore } from "./wasm.ts";
import type { Writer } from "./writer.ts";

/** Where a client stands. */
export type ClientState = "closed" | "connecting" | "open";

let shared: Client | undefined;
/** Keeps a client that the game holds no reference to from being collected while it is connected. */
const undestroyed = new Set<Client>();

/** A connection to a game server. It lives until {@link Client.destroy}. */
export class Client {
  readonly #host = new Host();
  readonly #receivers = new Set<Receiver>();
  /** Gone once the client is destroyed. */
  #core: Core | undefined;

  /** A closed client. `init()` must have finished. */
  constructor(options: ClientOptions) {
    this.#core = newCore(options, this.#host);
    this.#host.encoding = { little: this.#core.littleEndian() };
    undestroyed.add(this);
  }

  /** The one client that most games want. The first call gives its options, and no later one may. */
  static shared(options?: ClientOptions): Client {
    if (shared && options) fail("BAD_OPTION", "the shared client already has its options; destroy it first");
    return (shared ??= new Client(options ?? fail("BAD_OPTION", "the first call of Client.shared needs options")));
  }

  /** Destroys the shared client, if there is one. */
  static destroyShared(): void {
    shared?.destroy();
  }

  /** Where the connection stands. */
  get state(): ClientState {
    return (this.#core?.state() ?? "closed") as ClientState;
  }

  /** The receivers that are added, oldest first. */
  get receivers(): Receiver[] {
    return [...this.#receivers];
  }

  /** Connects, or joins the attempt under way. A failure also fires "close", so the promise may be ignored. */
  connect(): Promise<void> {
    const opened = this.#host.promise((ticket) => {
      this.#live().connect(ticket);
    });
    opened.catch(() => undefined);
    return opened;
  }

  /**
   * Closes with 1000, or a code from 3000 to 4999, and a reason of at most 123 bytes. Packets that the game has
   * not seen yet are dropped. The client can connect again.
   */
  close(code?: number, reason?: string): void {
    this.#core?.close(code, reason);
  }

  /** Closes for good, with no event, and releases every socket, timer, handler and listener. */
  destroy(): void {
    const core = this.#core;
    if (!core) return;
    this.#core = undefined;
    undestroyed.delete(this);
    if (shared === this) shared = undefined;
    for (const receiver of this.#receivers) groupOf(receiver).client = undefined;
    this.#receivers.clear();
    this.#host.clear();
    core.destroy();
    // A handler may be the caller, with one of the core's methods further up the stack.
    queueMicrotask(() => {
      core.free();
    });
  }

  /** Sends a packet. A mistake in it throws; if the client is closed or its outbox full, it warns and is false. */
  send(cmd: Cmd, body?: Body): boolean {
    const bytes = bodyBytes(body, this.#host.encoding);
    if (this.#core) return this.#core.send(cmd, bytes, undefined);
    console.warn(new TickwireError("NOT_CONNECTED", "a packet was not sent: the client is destroyed", { cmd }));
    return false;
  }

  /** An empty writer in the format's encoding. */
  writer(): Writer {
    return newWriter(this.#host.encoding);
  }

  /** Makes `handler` the one for `cmd`. If there is one already, the new one takes over with a warning. */
  handle(cmd: Cmd, handler: Handler<this>): this {
    this.addRoute(newRoute(cmd, handler, this));
    return this;
  }

  /** Removes the newest handler that {@link Client.handle} added for `cmd`. */
  unhandle(cmd: Cmd): this {
    this.removeRoute(cmd);
    return this;
  }

  /** Calls `observer` with each packet of `cmd`, after its handler. Returns a function that stops it. */
  observe(cmd: Cmd, observer: Handler<this>): () => void {
    const route = newRoute(cmd, observer, this);
    this.#register([route], (core) => {
      core.observe(cmd, route.id);
    });
    return () => {
      this.#host.remove(route.id);
      this.#core?.unobserve(route.id);
    };
  }

  /** Adds all of a receiver's handlers. */
  addReceiver(receiver: Receiver): this {
    const group = groupOf(receiver);
    if (group.client && group.client !== this) {
      fail("ALREADY_REGISTERED", `receiver "${receiver.name}" belongs to another client`);
    }
    group.client = this;
    try {
      group.prepare();
      this.#receivers.add(receiver);
      const { id, routes } = group;
      this.#register(routes, (core) => {
        const cmds = routes.map((route) => route.cmd);
        core.addReceiver(
          id,
          receiver.name,
          cmds,
          Uint32Array.from(routes, (route) => route.id),
        );
      });
    } catch (error) {
      this.#receivers.delete(receiver);
      group.client = undefined;
      throw error;
    }
    return this;
  }

  /** Removes all of a receiver's handlers. It can be added again. */
  removeReceiver(receiver: Receiver): this {
    const group = groupOf(receiver);
    if (this.#receivers.delete(receiver)) {
      group.client = undefined;
      for (const route of group.routes) this.#host.remove(route.id);
    }
    this.#core?.removeReceiver(group.id, receiver.name);
    return this;
  }

  /** Keeps packets in the inbox, from the next one, such as while a scene loads. Returns the release. */
  hold(): () => void {
    let held = true;
    this.#core?.hold();
    return () => {
      if (!held) return;
      held = false;
      this.#core?.release();
    };
  }

  /** Listens to an event. Returns a function that stops it. */
  on<Name extends keyof ClientEvents>(event: Name, listener: (value: ClientEvents[Name]) => unknown): () => void {
    this.#live();
    return this.#host.events.on(event, listener);
  }

  /** @internal */
  addRoute(route: Route, receiver?: Receiver): void {
    // During `setup`, the receiver's handlers wait to be added whole.
    if (receiver && !this.#receivers.has(receiver)) return;
    this.#register([route], (core) => {
      core.handle(route.cmd, route.id, receiver && groupOf(receiver).id);
    });
  }

  /** @internal */
  removeRoute(cmd: Cmd, receiver?: Receiver): void {
    if (receiver && !this.#receivers.has(receiver)) return;
    this.#host.remove(this.#core?.unhandle(cmd, receiver && groupOf(receiver).id));
  }

  /** The host must know a function before the registry does, and forget it if the registry refuses. */
  #register(routes: Route[], tellRegistry: (core: Core) => void): void {
    const core = this.#live();
    for (const route of routes) this.#host.add(route);
    try {
      tellRegistry(core);
    } catch (error) {
      for (const route of routes) this.#host.remove(route.id);
      throw error;
    }
  }

  #live(): Core {
    return this.#core ?? fail("DESTROYED", "the client is destroyed");
  }
}
