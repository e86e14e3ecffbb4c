import { asBytes } from "../codec/encoding.ts";
import { describe, TickwireError, type Cmd } from "../codec/error.ts";
import { Writer } from "../codec/writer.ts";
import type { Core } from "../generated/tickwire.js";
import { isCoreError } from "./errors.ts";
import type { FormatFacts, Host, WirePacket } from "./host.ts";
import { Stage } from "./stage.ts";
import { wasm, wasmBytes } from "./wasm.ts";

/** @internal */
export interface BridgeOwner extends Host {
  /** The core is lost. It is called from a microtask. */
  crashed(error: TickwireError): void;
  /** A message has been received, and no call into the core is under way. */
  received?(core: Core): void;
}

/**
 * What a send says besides its command and body.
 * @internal
 */
export interface Marks {
  readonly header?: WirePacket["header"];
  readonly latest?: Cmd;
  readonly ttl?: number;
  readonly link?: number;
}

/**
 * The one way into a client's core.
 *
 * An exception that tears through wasm, as when the stack or the memory runs out, skips Rust's clean-up and can leave
 * the core half changed. Then the core is given up, and the game is told.
 * @internal
 */
export class Bridge {
  readonly format: FormatFacts;
  /** The buffer of the message that is being received, if it has that to itself. */
  message: ArrayBuffer | undefined;
  readonly #owner: BridgeOwner;
  #core: Core | undefined;
  #stage: Stage | undefined;
  #incoming: Uint8Array | undefined;
  #depth = 0;
  #crash: { cause: unknown } | undefined;
  #reportCrash: (() => void) | undefined;

  constructor(owner: BridgeOwner, options: object) {
    const core = new (wasm().Core)(owner, options, (event?: { data?: unknown }) => this.#receive(event?.data));
    this.#owner = owner;
    this.#core = core;
    this.format = core.format();
    // Made now, since next to nothing can run where the stack has overflowed.
    void new Promise<void>((resolve) => (this.#reportCrash = resolve)).then(() => {
      owner.crashed(this.#crashError());
      core.abandon();
    });
  }

  /** Whether the core is neither destroyed nor lost. */
  get isAlive(): boolean {
    return this.#core !== undefined;
  }

  /** Does nothing unless the core is alive. */
  call<T>(work: (core: Core) => T): T | undefined {
    const core = this.#core;
    if (!core) {
      // The first report may have found no stack left.
      if (this.#crash) this.#report();
      return undefined;
    }
    this.#depth++;
    try {
      this.#stage?.drain(core);
      return work(core);
    } catch (cause) {
      if (isCoreError(cause)) throw cause;
      this.#core = this.#stage = undefined;
      this.#crash ??= { cause };
      this.#report();
      throw this.#crashError();
    } finally {
      this.#depth--;
    }
  }

  /** The same where the game is not the caller. */
  enter(work: (core: Core) => void): void {
    try {
      this.call(work);
    } catch {
      // The game hears of a crash through "close".
    }
  }

  /** Returns whether the packet was accepted; `undefined` if the core is not alive. */
  send(cmd: Cmd, body: Writer | Uint8Array, { header, latest, ttl, link }: Marks): boolean | undefined {
    const isPlain = typeof cmd === "number" && header === undefined && link === undefined;
    if (isPlain && this.#stage?.add(cmd, body, ttl, latest)) return true;
    return this.#sendNow(cmd, body instanceof Writer ? body.written() : body, { header, latest, ttl, link });
  }

  #sendNow(cmd: Cmd, body: Uint8Array, { header, latest, ttl, link }: Marks): boolean | undefined {
    return this.call((core) => {
      const isAccepted = core.send(cmd, body, header, latest, ttl, link);
      const room = core.stagingRoom();
      if (room > 0 && this.#core && this.format.limits) (this.#stage ??= new Stage(this.format.limits)).room = room;
      return isAccepted;
    });
  }

  destroy(): void {
    this.call((core) => {
      this.#core = this.#stage = undefined;
      core.destroy();
      // A handler may be the caller, and then the core is in use until that has returned.
      queueMicrotask(() => this.#crash ?? core.free());
    });
  }

  copyMessage(to: number): void {
    if (this.#incoming) wasmBytes().set(this.#incoming, to >>> 0);
  }

  #receive(data: unknown): void {
    const isBuffer = data instanceof ArrayBuffer;
    const bytes = isBuffer ? new Uint8Array(data) : asBytes(data);
    this.enter((core) => {
      this.message = isBuffer ? data : undefined;
      this.#incoming = bytes;
      if (bytes) core.receive(bytes.length);
      else core.receiveText(typeof data === "string" ? data : undefined);
      if (this.#depth === 1) this.#owner.received?.(core);
    });
    this.message = this.#incoming = undefined;
  }

  #report(): void {
    this.#reportCrash?.();
    this.#reportCrash = undefined;
  }

  #crashError(): TickwireError {
    const cause = this.#crash?.cause;
    return new TickwireError("CRASHED", `the client is lost, so make a new one: ${describe(cause)}`, { cause });
  }
}
