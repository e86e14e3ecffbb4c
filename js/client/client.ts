import { describe, fail, type Cmd } from "../codec/error.ts";
import type { MessageType } from "../codec/message.ts";
import type { Writer } from "../codec/writer.ts";
import type { Core } from "../generated/tickwire.js";
import { pumpBudget } from "./check-options.ts";
import type { ClientEvents, ClientState } from "./events.ts";
import type { Extension } from "./extension.ts";
import type { Body, FormatKind } from "./formats.ts";
import { ClientHost } from "./host.ts";
import type { Budget, ClientOptions, CodecOptions, Heartbeat, SendOptions, TextualOptions } from "./options.ts";
import { cmdOf, newWriter, type Target } from "./payload.ts";
import { groupOf, type Membership, type Receiver } from "./receiver.ts";
import { request, type Replies, type Reply, type RequestArguments, type RequestOptions } from "./request.ts";
import { newRoute, type Handler, type Route } from "./route.ts";
import { send } from "./send.ts";
import type { Stats } from "./stats.ts";
import type { TappedPacket } from "./tap.ts";

let shared: Client<FormatKind> | undefined;

/** A module that runs again makes its functions anew. */
const addressOf = ({ url }: Pick<ClientOptions, "url">): string => (typeof url === "function" ? "" : String(url));

/** A connection to a game server. It lives until {@link Client.destroy}. */
export class Client<Kind extends FormatKind = "binary"> {
  readonly #host: ClientHost;
  readonly #receivers = new Map<number, Receiver<Kind>>();
  /** What `stats` gives once the core is gone. */
  #lastStats: Stats;

  /** A closed client. `init()` must have finished. */
  constructor(options: ClientOptions<Kind>);
  /** @internal */
  // eslint-disable-next-line @typescript-eslint/unified-signatures -- this one is left out of the declarations
  constructor(options: ClientOptions<Kind>, extension: Extension);
  constructor(options: ClientOptions<Kind>, extension: Extension = {}) {
    this.#host = new ClientHost(options, extension, () => this.#letGo());
    this.#lastStats = this.#host.callAlive((core) => core.stats());
  }

  /** Keeps Vue from wrapping it in a Proxy, behind which private fields throw. */
  get [Symbol.toStringTag](): string {
    return "Client";
  }

  /** The one client that most games want. Later calls ignore their options, as after a hot reload, but refuse another `url`. */
  static shared(options?: ClientOptions): Client;
  /** The shared client, typed for a JSON or text format. */
  static shared<Kind extends "json" | "text">(options?: TextualOptions<Kind>): Client<Kind>;
  /** The shared client, typed for a codec. */
  static shared<Kind extends "codec">(options?: CodecOptions): Client<Kind>;
  static shared(options?: ClientOptions<FormatKind>): unknown {
    if (shared && options && addressOf(options) !== addressOf(shared.#host.hooks.options)) {
      fail("BAD_OPTION", "the shared client has another url; destroy it first");
    }
    shared ??= new Client(options ?? fail("BAD_OPTION", "the first call of Client.shared needs options"));
    return shared;
  }

  /** Destroys the shared client, if there is one. */
  static destroyShared(): void {
    shared?.destroy();
  }

  /** Where the connection stands. */
  get state(): ClientState {
    return this.#ifAlive((core) => core.state()) ?? "closed";
  }

  /** The traffic so far, and the queues' depths now. */
  get stats(): Stats {
    return (this.#lastStats = this.#ifAlive((core) => core.stats()) ?? this.#lastStats);
  }

  /** The receivers that are added, oldest first. */
  get receivers(): Receiver<Kind>[] {
    return [...this.#receivers.values()];
  }

  /**
   * Connects, or joins the attempts under way and cuts a wait between them short. A failure also fires "close",
   * so the promise may be ignored.
   */
  connect(): Promise<void> {
    const opened = new Promise<void>((resolve, reject) => {
      this.#host.expect(
        (error) => (error ? reject(error) : resolve()),
        (core, ticket) => core.connect(ticket),
      );
    });
    opened.catch(() => undefined);
    return opened;
  }

  /**
   * Closes with 1000, or a code from 3000 to 4999, and a reason of at most 123 bytes. What was sent leaves first;
   * packets that the game has not seen yet are dropped. The client can connect again.
   */
  close(code?: number, reason?: string): void {
    if (reason !== undefined && typeof reason !== "string") fail("BAD_ARGUMENT", "a close reason must be a string");
    // What is no close code at all is refused as one out of range.
    this.#ifAlive((core) => core.close(code === undefined || Number.isInteger(code) ? code : 0, reason ?? ""));
  }

  /** Closes for good, with no event, and releases every socket, timer, handler and listener. */
  destroy(): void {
    this.#lastStats = this.stats;
    this.#letGo();
    this.#host.destroy();
  }

  /** Sends a packet. A mistake in it throws; if the client is closed or its outbox full, it warns and is false. */
  send(cmd: Cmd, body?: Body<Kind>, options?: SendOptions): boolean;
  /** Sends a typed message. It throws, warns and returns as for a command. */
  send<T>(type: MessageType<T>, value: NoInfer<T>, options?: SendOptions): boolean;
  send(target: Target, body?: unknown, options?: SendOptions): boolean {
    return send(this.#host, target, body, options);
  }

  /** Sends a packet, and resolves to its reply. The code after the `await` runs before the next packet's handler. */
  request<const R extends Replies = Cmd>(
    cmd: Cmd,
    body?: Body<Kind>,
    options?: RequestOptions<R>,
  ): Promise<Reply<R, Kind>>;
  /** Sends a typed message, and resolves to its reply. */
  request<T, const R extends Replies = Cmd>(
    type: MessageType<T>,
    value: NoInfer<T>,
    options?: RequestOptions<R>,
  ): Promise<Reply<R, Kind>>;
  request(...args: RequestArguments): Promise<unknown> {
    return request(this.#host, args);
  }

  /**
   * With manual dispatch: runs handlers and listeners for what waits, and returns how many packets that was. It
   * stops after a reply, so that the code which awaits it runs before the next packet.
   */
  pump(budget?: Budget): number {
    const { maxPackets, maxMillis } = budget === undefined ? {} : pumpBudget(budget, "pump's budget");
    return this.#ifAlive((core) => core.pump(maxPackets, maxMillis)) ?? 0;
  }

  /** Lets what was sent so far leave, as one message if the format allows. */
  flush(): void {
    this.#ifAlive((core) => core.flush());
  }

  /** Starts or replaces the heartbeat; without a `cmd`, changes the one there is; with `null`, stops it. */
  setHeartbeat(heartbeat: Partial<Heartbeat<Kind>> | null): void {
    this.#host.hooks.setHeartbeat(heartbeat);
  }

  /** Asks the server for its time, which the "pong" event brings. False unless open with `resume`. */
  ping(): boolean {
    return this.#ifAlive((core) => core.ping()) ?? false;
  }

  /**
   * Has a session that cannot be resumed be followed by one that asks this of the lobby.
   * @internal
   */
  setRejoin(request: Uint8Array): void {
    this.#ifAlive((core) => core.setRejoin(request));
  }

  /** Shows `listener` every packet in both directions, for tools. It slows receiving. Returns its remover. */
  tap(listener: (packet: TappedPacket) => unknown): () => void {
    const host = this.#host;
    let stop: (() => void) | undefined = host.events.on("packet", listener);
    this.#ifAlive((core) => core.setTapped(++host.taps > 0));
    return () => {
      stop?.();
      if (stop) this.#ifAlive((core) => core.setTapped(--host.taps > 0));
      stop = undefined;
    };
  }

  /** An empty writer in the format's encoding. */
  writer(): Writer {
    return newWriter(this.#host.format);
  }

  /** Makes `handler` the one for `cmd`. If there is one already, the new one takes over with a warning. */
  handle(cmd: Cmd, handler: Handler<this, Kind>): this;
  /** Makes `handler` the one for a typed message. It gets the decoded value. */
  handle<T>(type: MessageType<T>, handler: (this: this, value: T) => unknown): this;
  handle(target: Target, handler: (payload: never) => unknown): this {
    this.#addRoute(newRoute(target, handler, this));
    return this;
  }

  /** Removes the newest handler that {@link Client.handle} added for a command. */
  unhandle(target: Cmd | MessageType<unknown>): this {
    this.#removeRoute(cmdOf(target));
    return this;
  }

  /** Calls `observer` with each packet of a command, replies too, after its handler. Returns its remover. */
  observe(cmd: Cmd, observer: Handler<this, Kind>): () => void;
  /** Calls `observer` with each decoded value of a typed message. Returns its remover. */
  observe<T>(type: MessageType<T>, observer: (this: this, value: T) => unknown): () => void;
  observe(target: Target, observer: (payload: never) => unknown): () => void {
    const route = newRoute(target, observer, this);
    this.#register([route], (core) => core.observe(route.cmd, route.id));
    return () => {
      this.#host.handlers.remove(route.id);
      this.#ifAlive((core) => core.unobserve(route.id));
    };
  }

  /** Adds all of a receiver's handlers. */
  addReceiver(receiver: Receiver<Kind>): this {
    const group = groupOf(receiver);
    if (group.membership && group.membership.client !== this) {
      fail("ALREADY_REGISTERED", `receiver "${receiver.name}" belongs to another client`);
    }
    group.membership = this.#membership(group.id);
    try {
      group.prepare(receiver);
      this.#receivers.set(group.id, receiver);
      const { id, routes } = group;
      const [cmds, ids] = [routes.map((route) => route.cmd), Uint32Array.from(routes, (route) => route.id)];
      const name = describe(receiver.name);
      this.#register(routes, (core) => core.addReceiver(id, name, cmds, ids));
    } catch (error) {
      this.#receivers.delete(group.id);
      group.membership = undefined;
      throw error;
    }
    return this;
  }

  /** Removes all of a receiver's handlers. It can be added again. */
  removeReceiver(receiver: Receiver<Kind>): this {
    const group = groupOf(receiver);
    if (this.#receivers.delete(group.id)) {
      group.membership = undefined;
      for (const route of group.routes) this.#host.handlers.remove(route.id);
    }
    const name = describe(receiver.name);
    this.#ifAlive((core) => core.removeReceiver(group.id, name));
    return this;
  }

  /** Keeps packets in the inbox, from the next one, such as while a scene loads. Returns the release. */
  hold(): () => void {
    let held = true;
    this.#ifAlive((core) => core.hold());
    return () => {
      if (!held) return;
      held = false;
      this.#ifAlive((core) => core.release());
    };
  }

  /** Listens to an event. Returns a function that stops it. */
  on<Name extends keyof ClientEvents>(event: Name, listener: (value: ClientEvents[Name]) => unknown): () => void {
    this.#host.checkAlive();
    return this.#host.events.on(event, listener);
  }

  /** Frees what a new client would need. */
  #letGo(): void {
    if (shared === (this as unknown)) shared = undefined;
    for (const receiver of this.#receivers.values()) groupOf(receiver).membership = undefined;
    this.#receivers.clear();
  }

  #membership(id: number): Membership {
    // During `setup` it is not in yet: its handlers wait to be added whole.
    const isIn = (): boolean => this.#receivers.has(id);
    return {
      client: this,
      addRoute: (route) => {
        if (isIn()) this.#addRoute(route, id);
      },
      removeRoute: (cmd) => {
        if (isIn()) this.#removeRoute(cmd, id);
      },
      request: (args) => request(this.#host, args, { owner: id }),
    };
  }

  #addRoute(route: Route, receiver?: number): void {
    this.#register([route], (core) => core.handle(route.cmd, route.id, receiver));
  }

  #removeRoute(cmd: Cmd, receiver?: number): void {
    this.#host.handlers.remove(this.#ifAlive((core) => core.unhandle(cmd, receiver)));
  }

  /** A function must be known here before the registry routes to it, and be forgotten if the registry refuses. */
  #register(routes: Route[], register: (core: Core) => void): void {
    try {
      for (const route of routes) this.#host.addRoute(route);
      this.#host.callAlive(register);
    } catch (error) {
      for (const route of routes) this.#host.handlers.remove(route.id);
      throw error;
    }
  }

  /** For what a game does while it tears down, which is no mistake after `destroy`. */
  #ifAlive<T>(work: (core: Core) => T): T | undefined {
    return this.#host.bridge.call(work);
  }
}
