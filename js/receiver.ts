import type { Client } from "./client.ts";
import { fail, type Cmd } from "./error.ts";
import { newRoute, uniqueId, type Handler, type Route } from "./route.ts";

/**
 * The part of a receiver that its client works with. It is kept off the class, where a subclass's own names
 * could clash with it.
 * @internal
 */
export interface Group {
  readonly id: number;
  readonly routes: Route[];
  client: Client | undefined;
  /** Runs `setup`, unless it has run. */
  prepare(): void;
}

const groups = new WeakMap<Receiver, Group>();

/** @internal */
export function groupOf(receiver: Receiver): Group {
  return groups.get(receiver) ?? fail("BAD_ARGUMENT", "expected a Receiver");
}

/**
 * One module's group of commands, added to a client and removed from it whole.
 *
 * Chain {@link Receiver.handle} on an instance, or extend the class and call it in {@link Receiver.setup}.
 */
export class Receiver {
  /** What warnings call it: by default the name of its class. */
  readonly name: string;

  constructor(name: string = new.target.name) {
    if (typeof name !== "string") fail("BAD_ARGUMENT", "a receiver's name must be a string");
    this.name = name;
    const routes: Route[] = [];
    let prepared = false;
    const prepare = (): void => {
      if (prepared) return;
      const count = routes.length;
      prepared = true;
      try {
        this.setup();
      } catch (error) {
        // So that adding it again starts afresh.
        prepared = false;
        routes.length = count;
        throw error;
      }
    };
    groups.set(this, { id: uniqueId(), routes, client: undefined, prepare });
  }

  /** The client that it is added to. A receiver serves one client at a time. */
  get client(): Client | undefined {
    return groupOf(this).client;
  }

  /** Adds a handler, which gets the receiver as `this`. If the receiver is added, it holds at once. */
  handle(cmd: Cmd, handler: Handler<this>): this {
    const group = groupOf(this);
    const route = newRoute(cmd, handler, this);
    group.client?.addRoute(route, this);
    group.routes.push(route);
    return this;
  }

  /** Removes the group's newest handler for `cmd`. */
  unhandle(cmd: Cmd): this {
    const { routes, client } = groupOf(this);
    const index = routes.findLastIndex((route) => route.cmd === cmd);
    if (index >= 0) routes.splice(index, 1);
    client?.removeRoute(cmd, this);
    return this;
  }

  /** For a subclass to add its handlers in. It runs once, when the receiver is first added. */
  setup(): void {
    // A plain receiver gets its handlers from outside.
  }
}
