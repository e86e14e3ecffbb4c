import { sendOptions } from "./check-options.ts";
import { fail, TickwireError, type Cmd } from "./error.ts";
import type { ClientEvents } from "./events.ts";
import type { Body, FormatKind } from "./formats.ts";
import { Operation } from "./generated/tickwire.js";
import { Host } from "./host.ts";
import type { MessageType } from "./message.ts";
import type { ClientOptions, SendOptions, TextualOptions } from "./options.ts";
import { cmdOf, encodeBody, newWriter, type Target } from "./payload.ts";
import { groupOf, type Membership, type Receiver } from "./receiver.ts";
import { request, type Replies, type Reply, type RequestArguments, type RequestOptions } from "./request.ts";
import { newRoute, type Handler, type Route } from "./route.ts";
import type { Writer } from "./writer.ts";

/** Where a client stands. */
export type ClientState = "closed" | "connecting" | "open";

const STATES = ["closed", "connecting", "open"] as const;

let shared: Pick<Client, "destroy"> | undefined;

/** A connection to a game server. It lives until {@link Client.destroy}. */
export class Client<Kind extends FormatKind = "binary"> {
  readonly #host: Host;
  readonly #receivers = new Set<Receiver<Kind>>();
  #destroyed = false;

  /** A closed client. `init()` must have finished. */
  constructor(options: ClientOptions<Kind>) {
    this.#host = new Host(options);
  }

  /** The one client that most games want. The first call gives its options, and no later one may. */
  static shared(options?: ClientOptions): Client;
  static shared<Kind extends "json" | "text">(options?: TextualOptions<Kind>): Client<Kind>;
  static shared(options?: ClientOptions<FormatKind>): unknown {
    if (shared && options) fail("BAD_OPTION", "the shared client already has its options; destroy it first");
    shared ??= new Client(options ?? fail("BAD_OPTION", "the first call of Client.shared needs options"));
    return shared;
  }

  /** Destroys the shared client, if there is one. */
  static destroyShared(): void {
    shared?.destroy();
  }

  /** Where the connection stands. */
  get state(): ClientState {
    return STATES[this.#ifAlive(Operation.State)] as ClientState;
  }

  /** The receivers that are added, oldest first. */
  get receivers(): Receiver<Kind>[] {
    return [...this.#receivers];
  }

  /** Connects, or joins the attempt under way. A failure also fires "close", so the promise may be ignored. */
  connect(): Promise<void> {
    const opened = new Promise<void>((resolve, reject) => {
      this.#checkAlive();
      const ticket = this.#host.expect((error) => {
        if (error) reject(error);
        else resolve();
      });
      this.#host.perform(Operation.Connect, [ticket]);
    });
    opened.catch(() => undefined);
    return opened;
  }

  /**
   * Closes with 1000, or a code from 3000 to 4999, and a reason of at most 123 bytes. Packets that the game has
   * not seen yet are dropped. The client can connect again.
   */
  close(code?: number, reason?: string): void {
    if (reason !== undefined && typeof reason !== "string") fail("BAD_ARGUMENT", "a close reason must be a string");
    // What is no close code at all is refused as one out of range.
    this.#ifAlive(Operation.Close, code === undefined || Number.isInteger(code) ? code : 0, reason);
  }

  /** Closes for good, with no event, and releases every socket, timer, handler and listener. */
  destroy(): void {
    if (this.#destroyed) return;
    this.#destroyed = true;
    if (shared === this) shared = undefined;
    for (const receiver of this.#receivers) groupOf(receiver).membership = undefined;
    this.#receivers.clear();
    this.#host.events.clear();
    this.#host.router.clear();
    this.#host.perform(Operation.Destroy);
  }

  /** Sends a packet. A mistake in it throws; if the client is closed or its outbox full, it warns and is false. */
  send(cmd: Cmd, body?: Body<Kind>, options?: SendOptions): boolean;
  send<T>(type: MessageType<T>, value: NoInfer<T>, options?: SendOptions): boolean;
  send(target: Target, body?: unknown, options?: SendOptions): boolean {
    const cmd = cmdOf(target);
    const bytes = encodeBody(this.#host.format, target, body);
    const values = options === undefined ? [cmd, bytes] : [cmd, bytes, ...sendOptions(options, "send's options")];
    if (!this.#destroyed) return this.#host.perform(Operation.Send, values) === 1;
    console.warn(new TickwireError("NOT_CONNECTED", "a packet was not sent: the client is destroyed", { cmd }));
    return false;
  }

  /** Sends a packet, and resolves to its reply. The code after the `await` runs before the next packet's handler. */
  request<const R extends Replies = Cmd>(
    cmd: Cmd,
    body?: Body<Kind>,
    options?: RequestOptions<R>,
  ): Promise<Reply<R, Kind>>;
  request<T, const R extends Replies = Cmd>(
    type: MessageType<T>,
    value: NoInfer<T>,
    options?: RequestOptions<R>,
  ): Promise<Reply<R, Kind>>;
  request(...args: RequestArguments): Promise<unknown> {
    return request(this.#host, undefined, args);
  }

  /** An empty writer in the format's encoding. */
  writer(): Writer {
    return newWriter(this.#host.format);
  }

  /** Makes `handler` the one for `cmd`. If there is one already, the new one takes over with a warning. */
  handle(cmd: Cmd, handler: Handler<this, Kind>): this;
  handle<T>(type: MessageType<T>, handler: (this: this, value: T) => unknown): this;
  handle(target: Target, handler: (payload: never) => unknown): this {
    this.#addRoute(newRoute(target, handler, this));
    return this;
  }

  /** Removes the newest handler that {@link Client.handle} added for a command. */
  unhandle(target: Cmd | MessageType<unknown>): this {
    this.#host.router.remove(this.#ifAlive(Operation.Unhandle, cmdOf(target)));
    return this;
  }

  /** Calls `observer` with each packet of a command, replies too, after its handler. Returns its remover. */
  observe(cmd: Cmd, observer: Handler<this, Kind>): () => void;
  observe<T>(type: MessageType<T>, observer: (this: this, value: T) => unknown): () => void;
  observe(target: Target, observer: (payload: never) => unknown): () => void {
    const route = newRoute(target, observer, this);
    this.#register([route], Operation.Observe, route.cmd, route.id);
    return () => {
      this.#host.router.remove(route.id);
      this.#ifAlive(Operation.Unobserve, route.id);
    };
  }

  /** Adds all of a receiver's handlers. */
  addReceiver(receiver: Receiver<Kind>): this {
    const group = groupOf(receiver);
    if (group.membership && group.membership.client !== this) {
      fail("ALREADY_REGISTERED", `receiver "${receiver.name}" belongs to another client`);
    }
    group.membership = this.#membership(receiver, group.id);
    try {
      group.prepare();
      this.#receivers.add(receiver);
      const { id, routes } = group;
      const handlers = routes.flatMap((route) => [route.cmd, route.id]);
      this.#register(routes, Operation.AddReceiver, routes.length, ...handlers, id, receiver.name);
    } catch (error) {
      this.#receivers.delete(receiver);
      group.membership = undefined;
      throw error;
    }
    return this;
  }

  /** Removes all of a receiver's handlers. It can be added again. */
  removeReceiver(receiver: Receiver<Kind>): this {
    const group = groupOf(receiver);
    if (this.#receivers.delete(receiver)) {
      group.membership = undefined;
      for (const route of group.routes) this.#host.router.remove(route.id);
    }
    this.#ifAlive(Operation.RemoveReceiver, group.id, receiver.name);
    return this;
  }

  /** Keeps packets in the inbox, from the next one, such as while a scene loads. Returns the release. */
  hold(): () => void {
    let held = true;
    this.#ifAlive(Operation.Hold);
    return () => {
      if (!held) return;
      held = false;
      this.#ifAlive(Operation.Release);
    };
  }

  /** Listens to an event. Returns a function that stops it. */
  on<Name extends keyof ClientEvents>(event: Name, listener: (value: ClientEvents[Name]) => unknown): () => void {
    this.#checkAlive();
    return this.#host.events.on(event, listener);
  }

  #membership(receiver: Receiver<Kind>, id: number): Membership {
    // During `setup` it is not in yet: its handlers wait to be added whole.
    const isIn = (): boolean => this.#receivers.has(receiver);
    return {
      client: this,
      addRoute: (route) => {
        if (isIn()) this.#addRoute(route, id);
      },
      removeRoute: (cmd) => {
        if (isIn()) this.#host.router.remove(this.#ifAlive(Operation.Unhandle, cmd, id));
      },
      request: (args) => request(this.#host, id, args),
    };
  }

  #addRoute(route: Route, receiver?: number): void {
    this.#register([route], Operation.Handle, route.cmd, route.id, receiver);
  }

  /** The router must know a function before the registry does, and forget it if the registry refuses. */
  #register(routes: Route[], operation: Operation, ...values: unknown[]): void {
    const { router, format } = this.#host;
    for (const route of routes) router.add(route, format);
    try {
      this.#host.perform(operation, values);
    } catch (error) {
      for (const route of routes) router.remove(route.id);
      throw error;
    }
  }

  /** For what a game does while it tears down, which is no mistake after `destroy`. */
  #ifAlive(operation: Operation, ...values: unknown[]): number {
    return this.#destroyed ? 0 : this.#host.perform(operation, values);
  }

  #checkAlive(): void {
    if (this.#destroyed) fail("DESTROYED", "the client is destroyed");
  }
}
