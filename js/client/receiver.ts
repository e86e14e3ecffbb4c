import type { Client } from "./client.ts";
import { fail, TickwireError, type Cmd } from "../codec/error.ts";
import type { Body, FormatKind } from "./formats.ts";
import type { MessageType } from "../codec/message.ts";
import { cmdOf, type Target } from "./payload.ts";
import type { Replies, Reply, RequestArguments, RequestOptions } from "./request.ts";
import { newRoute, uniqueId, type Handler, type Route } from "./route.ts";

/**
 * What a client lets an added receiver do.
 * @internal
 */
export interface Membership {
  readonly client: object;
  addRoute(route: Route): void;
  removeRoute(cmd: Cmd): void;
  request(args: RequestArguments): Promise<unknown>;
}

/**
 * The part of a receiver that its client works with.
 * @internal
 */
export class Group {
  readonly id = uniqueId();
  readonly routes: Route[] = [];
  membership: Membership | undefined;
  #isPrepared = false;

  /** Keeps Vue from wrapping it in a Proxy, as it may the receiver. */
  get [Symbol.toStringTag](): string {
    return "Group";
  }

  /** Runs the receiver's `setup`, unless that has run. */
  prepare(receiver: { setup(): void }): void {
    if (this.#isPrepared) return;
    const count = this.routes.length;
    this.#isPrepared = true;
    try {
      receiver.setup();
    } catch (error) {
      // So that adding it again starts afresh.
      this.#isPrepared = false;
      this.routes.length = count;
      throw error;
    }
  }
}

/** A symbol, since a subclass's own names could clash with any other. */
const GROUP = /* @__PURE__ */ Symbol("group");

/** @internal */
export function groupOf(receiver: unknown): Group {
  return (receiver as { [GROUP]?: Group } | null | undefined)?.[GROUP] ?? fail("BAD_ARGUMENT", "expected a Receiver");
}

/** The minifier renames this file's class. */
const className = ({ constructor }: object): string => (constructor === Receiver ? "Receiver" : constructor.name);

function initialize(receiver: object, name: unknown = className(receiver)): void {
  if (typeof name !== "string") fail("BAD_ARGUMENT", "a receiver's name must be a string");
  Object.defineProperty(Object.assign(receiver, { name }), GROUP, { value: new Group() });
}

/**
 * One module's group of commands, added to a client and removed from it whole.
 *
 * Chain {@link Receiver.handle} on an instance, or extend the class and call it in {@link Receiver.setup}.
 */
class Receiver<Kind extends FormatKind = "binary"> {
  /** What warnings call it: by default the name of its class. */
  declare readonly name: string;

  /** A receiver with no handlers, which is on no client yet. */
  constructor(name?: string) {
    initialize(this, name);
  }

  /** The client that it is added to. A receiver serves one client at a time. */
  get client(): Client<Kind> | undefined {
    return groupOf(this).membership?.client as Client<Kind> | undefined;
  }

  /** Adds a handler, which gets the receiver as `this`. If the receiver is added, it holds at once. */
  handle(cmd: Cmd, handler: Handler<this, Kind>): this;
  /** Adds a handler for a typed message. It gets the decoded value. */
  handle<T>(type: MessageType<T>, handler: (this: this, value: T) => unknown): this;
  handle(target: Target, handler: (payload: never) => unknown): this {
    const { routes, membership } = groupOf(this);
    const route = newRoute(target, handler, this);
    membership?.addRoute(route);
    routes.push(route);
    return this;
  }

  /** Removes the group's newest handler for a command. */
  unhandle(target: Cmd | MessageType<unknown>): this {
    const { routes, membership } = groupOf(this);
    const cmd = cmdOf(target);
    const index = routes.findLastIndex((route) => route.cmd === cmd);
    if (index >= 0) routes.splice(index, 1);
    membership?.removeRoute(cmd);
    return this;
  }

  /** Makes a request of its client, as {@link Client.request} does. Removing the receiver rejects it with `ABORTED`. */
  request<const R extends Replies = Cmd>(
    cmd: Cmd,
    body?: Body<Kind>,
    options?: RequestOptions<R>,
  ): Promise<Reply<R, Kind>>;
  /** Sends a typed message, and resolves to its reply. Removing the receiver aborts it. */
  request<T, const R extends Replies = Cmd>(
    type: MessageType<T>,
    value: NoInfer<T>,
    options?: RequestOptions<R>,
  ): Promise<Reply<R, Kind>>;
  request(...args: RequestArguments): Promise<unknown> {
    const notAdded = (): Error => new TickwireError("NOT_REGISTERED", `receiver "${this.name}" is not added`);
    return groupOf(this).membership?.request(args) ?? Promise.reject(notAdded());
  }

  /** For a subclass to add its handlers in. It runs once, when the receiver is first added. */
  setup(): void {
    // A plain receiver gets its handlers from outside.
  }
}

/** One module's group of commands. Chain `handle` on an instance, or extend it and call `handle` in `setup`. */
const Callable = /* @__PURE__ */ new Proxy(Receiver, {
  // Code that is compiled to ES5 calls its base class without `new`, which a class refuses.
  apply: (_, receiver: object, [name]: unknown[]) => initialize(receiver, name),
});

/** One module's group of commands, added to a client and removed from it whole. */
type Callable<Kind extends FormatKind = "binary"> = Receiver<Kind>;

export { Callable as Receiver };
