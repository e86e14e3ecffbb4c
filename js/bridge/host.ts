import { hosts, lineUp, takePushed } from "./bridge.ts";
import { clientOptions } from "../client/check-options.ts";
import { fail, TickwireError, type Cmd } from "../codec/error.ts";
import { Events } from "../client/events.ts";
import type { FormatKind, Header } from "../client/formats.ts";
import { Operation, perform } from "../generated/tickwire.js";
import { Hooks } from "../client/hooks.ts";
import type { MessageType } from "../codec/message.ts";
import type { ClientOptions } from "../client/options.ts";
import { cmdOf, encodeBody, isMessageType, toBodyFormat, type BodyFormat, type Target } from "../client/payload.ts";
import { Reader } from "../codec/reader.ts";
import { uniqueId } from "../client/route.ts";
import { Router } from "../client/router.ts";
import { toParts, type Pushed } from "../client/transform.ts";
import { checkLoaded } from "./wasm.ts";

type Outcome = (error: Error | undefined, reply?: Reader) => void;

/**
 * One client's end of the boundary: it asks Rust to `perform`, and with its hooks has the methods that
 * `src/js/host.rs` names. Those must not throw, which would unwind through wasm.
 * @internal
 */
export class Host {
  readonly events = new Events();
  readonly router = new Router(this.events);
  readonly hooks: Hooks;
  readonly format: BodyFormat;
  destroyed = false;
  /** How many taps there are. */
  taps = 0;
  readonly #id = uniqueId();
  readonly #outcomes = new Map<number, Outcome>();

  constructor(options: ClientOptions<FormatKind>) {
    checkLoaded();
    const values = clientOptions(options, "the client's options");
    if (options.resume && options.reconnect === false) fail("BAD_OPTION", "resume needs reconnect");
    this.format = toBodyFormat(this.perform(Operation.Create, values));
    this.hooks = new Hooks(this, options);
    hosts.set(this.#id, this);
    try {
      this.hooks.setHeartbeat(options.heartbeat);
      if (options.goodbye) this.hooks.checkSignal(options.goodbye);
    } catch (error) {
      this.destroy();
      throw error;
    }
  }

  perform(operation: Operation, values: unknown[] = []): number {
    lineUp(values);
    const result = perform(this.#id, operation);
    if (Number.isNaN(result)) throw takePushed()[0];
    return result;
  }

  /** For what a game does while it tears down, which is no mistake after `destroy`. */
  ifAlive(operation: Operation, values?: unknown[]): number {
    if (!this.destroyed) return this.perform(operation, values);
    if (operation === Operation.Send || operation === Operation.SendWith)
      console.warn(new TickwireError("NOT_CONNECTED", "the client is destroyed"));
    return 0;
  }

  destroy(): void {
    this.destroyed = true;
    this.events.clear();
    this.router.clear();
    this.perform(Operation.Destroy);
  }

  /** Returns a ticket, through which Rust calls `outcome` once. */
  expect(outcome: Outcome): number {
    const ticket = uniqueId();
    this.#outcomes.set(ticket, outcome);
    return ticket;
  }

  /** The command and the body of what the game sends, which any tap sees here. */
  encode(target: Target, value: unknown): [Cmd, Uint8Array] {
    const cmd = cmdOf(target);
    const body = encodeBody(this.format, target, value);
    if (this.taps) this.#tap("out", cmd, new Uint8Array(body), isMessageType(target) ? target : undefined);
    return [cmd, body];
  }

  tapped(handler: number, cmd: Cmd, body: Uint8Array): void {
    const route = this.router.get(handler);
    this.#tap("in", cmd, body, route?.type, (route?.self as { name?: string } | undefined)?.name);
  }

  ponged(sentAt: number, serverTime: number, receivedAt: number): void {
    this.events.emit("pong", { sentAt, serverTime, receivedAt });
  }

  interrupt(): void {
    this.router.interrupted = true;
  }

  opened(): void {
    this.events.emit("open", undefined);
  }

  reconnecting(code: number, reason: string, error: TickwireError | undefined, attempt: number, delay: number): void {
    this.events.emit("reconnecting", { code, reason, error: this.hooks.blame(error), attempt, delay });
  }

  closed(code: number, reason: string, error: TickwireError | undefined, unsent: number): void {
    this.events.emit("close", { code, reason, error: this.hooks.blame(error), unsent });
  }

  warned(warning: TickwireError): boolean {
    return this.events.emit("warning", warning);
  }

  settled(ticket: number, error: Error | undefined, ...reply: Pushed | []): void {
    const outcome = this.#outcomes.get(ticket);
    this.#outcomes.delete(ticket);
    if (reply.length === 0) return outcome?.(this.hooks.blame(error));
    const { cmd, header, body } = toParts(reply as Pushed);
    outcome?.(error, this.#reader(cmd, body, header));
  }

  dropped(): void {
    hosts.delete(this.#id);
  }

  #tap(direction: "in" | "out", cmd: Cmd, body: Uint8Array, type?: MessageType<unknown>, receiver?: string): void {
    this.events.emit("packet", { direction, cmd, body, type, receiver, reader: () => this.#reader(cmd, body) });
  }

  /** `body` has its buffer to itself. */
  #reader(cmd: Cmd, body: Uint8Array, header?: Header): Reader {
    return new Reader(new DataView(body.buffer), { ...this.format, cmd, header }, 0, body.length);
  }
}
