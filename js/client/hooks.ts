import { lineUp } from "../bridge/bridge.ts";
import { checkCmd, headerValues, heartbeatOptions } from "./check-options.ts";
import { describe, fail, type TickwireError } from "../codec/error.ts";
import type { FormatKind } from "./formats.ts";
import { Operation } from "../generated/tickwire.js";
import type { Host } from "../bridge/host.ts";
import type { ClientOptions, Heartbeat, Link, SendOptions, Signal } from "./options.ts";
import { cmdOf, encodeBody, type Target } from "./payload.ts";
import { request, type RequestArguments } from "./request.ts";
import { send } from "./send.ts";
import { applyTransform, checkTransform, toParts, type Pushed, type Transform } from "./transform.ts";

const MAX_CAUSES = 64;

/**
 * Runs the functions in a client's options when `src/js/host.rs` names these methods. None of them throws, which
 * would unwind through wasm.
 * @internal
 */
export class Hooks {
  readonly options: ClientOptions<FormatKind>;
  readonly #host: Host;
  #transform: Transform = {};
  /** What hooks threw lately, by the message of the error that reports it, which may wait in the inbox. */
  readonly #causes = new Map<string, unknown>();

  constructor(host: Host, options: ClientOptions<FormatKind>) {
    this.#host = host;
    this.options = { ...options, heartbeat: undefined };
  }

  setHeartbeat(change: Partial<Heartbeat<FormatKind>> | null | undefined): void {
    let heartbeat: Heartbeat<FormatKind> | undefined;
    let values: unknown[] = [];
    if (change != null) {
      heartbeatOptions(change, "heartbeat");
      heartbeat = { ...(change.cmd === undefined && this.options.heartbeat), ...change } as Heartbeat<FormatKind>;
      if ((heartbeat.cmd as unknown) === undefined) fail("BAD_OPTION", "heartbeat needs a cmd");
      this.checkSignal(heartbeat);
      values = [1, cmdOf(heartbeat.reply ?? heartbeat.cmd), heartbeat.interval, heartbeat.timeout];
    }
    this.#host.perform(Operation.Heartbeat, values);
    this.options.heartbeat = heartbeat;
  }

  checkSignal({ cmd, body }: Signal<FormatKind>): void {
    this.#host.perform(Operation.CheckSignal, [cmdOf(cmd), encodeBody(this.#host.format, cmd, body)]);
  }

  findUrl(attempt: number): void {
    const { url } = this.options;
    this.#finish(Operation.Url, attempt, "url()", typeof url === "function" ? url : () => url, (found) =>
      typeof found === "string" || found instanceof URL ? String(found) : fail("BAD_OPTION", "it gave no address"),
    );
  }

  logIn(attempt: number): void {
    const link = {
      send: (target: Target, body?: unknown, options?: SendOptions) => send(this.#host, target, body, options, attempt),
      request: (...args: RequestArguments) => request(this.#host, args, undefined, attempt),
    };
    this.#finish(Operation.LoggedIn, attempt, "onConnect", () => this.options.onConnect?.(link as Link<FormatKind>));
  }

  shouldReconnect(code: number, reason: string, error: TickwireError | undefined, attempt: number): unknown {
    try {
      const verdict: unknown = this.options.shouldReconnect?.({ code, reason, error: this.blame(error), attempt });
      return verdict instanceof Promise ? fail("BAD_OPTION", "it cannot be async") : (verdict ?? true);
    } catch (thrown) {
      this.#host.events.report("shouldReconnect", thrown);
      return true;
    }
  }

  compose(isGoodbye: number): boolean {
    const signal = isGoodbye ? this.options.goodbye : this.options.heartbeat;
    try {
      if (signal) lineUp(this.#host.encode(signal.cmd, signal.body));
      return Boolean(signal);
    } catch (thrown) {
      this.#host.events.report(isGoodbye ? "the goodbye's body" : "the heartbeat's body", thrown);
      return false;
    }
  }

  startTransform(): boolean {
    return this.#transforming(() => {
      if (this.options.transform) this.#transform = checkTransform(this.options.transform());
    });
  }

  transform(outgoing: number, ...packet: Pushed): boolean {
    return this.#transforming(() => {
      const { cmd, header, body } = applyTransform(this.#transform, outgoing === 1, toParts(packet));
      lineUp([checkCmd(cmd), body, headerValues(header, "header")].flat());
    });
  }

  /** Gives the error of a hook what the hook threw. */
  blame<E extends Error | undefined>(error: E): E {
    if (error && this.#causes.has(error.message)) error.cause = this.#causes.get(error.message);
    return error;
  }

  #failure(name: string, thrown: unknown): string {
    const message = `${name} failed: ${describe(thrown)}`;
    if (this.#causes.size >= MAX_CAUSES) this.#causes.clear();
    this.#causes.set(message, thrown);
    return message;
  }

  /** Answers Rust at once if the hook does, so that a plain address opens its socket within `connect()`. */
  #finish(
    answer: Operation,
    attempt: number,
    name: string,
    hook: () => unknown,
    read?: (value: unknown) => unknown,
  ): void {
    const failed = (thrown: unknown): void => {
      this.#host.ifAlive(answer, [attempt, this.#failure(name, thrown)]);
    };
    const done = (value: unknown): unknown => this.#host.ifAlive(answer, [attempt, undefined, read?.(value)]);
    try {
      const result = hook() as Partial<PromiseLike<unknown>> | undefined;
      if (typeof result?.then === "function") Promise.resolve(result).then(done).catch(failed);
      else done(result);
    } catch (thrown) {
      failed(thrown);
    }
  }

  #transforming(work: () => void): boolean {
    try {
      work();
      return true;
    } catch (thrown) {
      lineUp([this.#failure("the transform", thrown)]);
      return false;
    }
  }
}
