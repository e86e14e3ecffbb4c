import type { WirePacket } from "../bridge/host.ts";
import { fail } from "../codec/error.ts";
import type { Core } from "../generated/tickwire.js";
import { clientOptions, heartbeatOptions } from "./check-options.ts";
import { isPromise, type ReconnectingInfo } from "./events.ts";
import type { FormatKind } from "./formats.ts";
import type { ClientHost } from "./host.ts";
import type { ClientOptions, Heartbeat, Link, Signal } from "./options.ts";
import { cmdOf } from "./payload.ts";

type Options = ClientOptions<FormatKind>;

/**
 * Runs the functions in a client's options.
 * @internal
 */
export class Hooks {
  /** The options as they were when the client was made. */
  readonly options: Options;
  readonly #host: ClientHost;
  #heartbeat: Heartbeat<FormatKind> | undefined;

  constructor(host: ClientHost, given: Options) {
    this.#host = host;
    this.options = clientOptions(given, "the client's options") as Options;
    if (this.options.resume && this.options.reconnect === false) fail("BAD_OPTION", "resume needs reconnect");
  }

  /** Calls the option of this name, if it is a function. */
  run(name: keyof Options, ...args: unknown[]): unknown {
    const hook = this.options[name];
    return typeof hook === "function" ? (hook as (...args: unknown[]) => unknown)(...args) : hook;
  }

  setHeartbeat(change: Partial<Heartbeat<FormatKind>> | null | undefined): void {
    let heartbeat: Heartbeat<FormatKind> | undefined;
    if (change != null) {
      const checked = heartbeatOptions(change, "heartbeat");
      heartbeat = { ...(checked.cmd === undefined && this.#heartbeat), ...checked } as Heartbeat<FormatKind>;
      if ((heartbeat.cmd as unknown) === undefined) fail("BAD_OPTION", "heartbeat needs a cmd");
      this.checkSignal(heartbeat);
    }
    const timing = heartbeat && { ...heartbeat, reply: cmdOf(heartbeat.reply ?? heartbeat.cmd) };
    this.#host.callAlive((core) => core.setHeartbeat(timing));
    this.#heartbeat = heartbeat;
  }

  checkSignal({ cmd, body }: Signal<FormatKind>): void {
    // A codec may count what it encodes, so it gets no trial run.
    if (this.#host.format.kind === "codec") return void cmdOf(cmd);
    const packet = this.#host.encode(cmd, body);
    this.#host.callAlive((core) => core.checkSignal(packet));
  }

  compose(isGoodbye: boolean): WirePacket | undefined {
    const signal = isGoodbye ? this.options.goodbye : this.#heartbeat;
    try {
      return signal && this.#host.encodeTapped(signal.cmd, signal.body);
    } catch (thrown) {
      this.#host.events.report(isGoodbye ? "the goodbye's body" : "the heartbeat's body", thrown);
      return undefined;
    }
  }

  findUrl(attempt: number): void {
    this.#finish(
      () => this.run("url"),
      (found) => {
        const url: unknown = typeof found === "string" ? found : (found as Partial<URL> | undefined)?.href;
        if (typeof url !== "string") fail("BAD_OPTION", "it gave no address");
        this.#host.bridge.enter((core) => core.urlFound(attempt, url));
      },
      (core, thrown) => core.urlFailed(attempt, thrown),
    );
  }

  logIn(attempt: number, link: Link<FormatKind>): void {
    this.#finish(
      () => this.run("onConnect", link),
      () => this.#host.bridge.enter((core) => core.loggedIn(attempt)),
      (core, thrown) => core.loginFailed(attempt, thrown),
    );
  }

  shouldReconnect(info: Omit<ReconnectingInfo, "delay">): boolean {
    try {
      const verdict = this.run("shouldReconnect", info);
      return isPromise(verdict) ? fail("BAD_OPTION", "it cannot be async") : Boolean(verdict ?? true);
    } catch (thrown) {
      this.#host.events.report("shouldReconnect", thrown);
      return true;
    }
  }

  /** Answers Rust at once if the hook does, so that a plain address opens its socket within `connect()`. */
  #finish(hook: () => unknown, done: (value: unknown) => void, report: (core: Core, thrown: unknown) => void): void {
    const failed = (thrown: unknown): void => this.#host.bridge.enter((core) => report(core, thrown));
    try {
      const result = hook();
      if (isPromise(result)) Promise.resolve(result).then(done).catch(failed);
      else done(result);
    } catch (thrown) {
      failed(thrown);
    }
  }
}
