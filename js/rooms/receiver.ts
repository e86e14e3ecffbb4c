import type { Protocol } from "../protocol/protocol.ts";
import type { ToPlayer } from "../protocol/values.ts";
import { Receiver } from "./core.ts";

/** One module's group of messages, added to a room and removed from it whole. */
export interface RoomReceiver<P extends Protocol = Protocol> {
  /** What warnings call it: by default the name of its class. */
  readonly name: string;
  /** Adds a handler, which gets the receiver as `this`. If the receiver is added, it holds at once. */
  handle<Name extends keyof ToPlayer<P>>(name: Name, handler: (this: this, value: ToPlayer<P>[Name]) => unknown): this;
  /** Removes the group's newest handler for a message. */
  unhandle(name: keyof ToPlayer<P>): this;
  /** For a subclass to add its handlers in. It runs once, when the receiver is first added. */
  setup(): void;
}

/** The client's `Receiver`, with the types of a protocol: `new RoomReceiver<typeof Party>("chat")`, or extend it. */
export const RoomReceiver = Receiver as unknown as new <P extends Protocol>(name?: string) => RoomReceiver<P>;
