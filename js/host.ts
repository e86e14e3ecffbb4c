import { hosts, lineUp, takePushed } from "./bridge.ts";
import { checkCmd, clientOptions, headerValues } from "./check-options.ts";
import { describe, type Cmd, type TickwireError } from "./error.ts";
import { Events } from "./events.ts";
import type { FormatKind, Header } from "./formats.ts";
import { Operation, perform } from "./generated/tickwire.js";
import type { ClientOptions } from "./options.ts";
import { toBodyFormat, type BodyFormat } from "./payload.ts";
import { Reader } from "./reader.ts";
import { uniqueId } from "./route.ts";
import { Router } from "./router.ts";
import { applyTransform, checkTransform, type PacketParts, type Transform } from "./transform.ts";
import { checkLoaded } from "./wasm.ts";

type Outcome = (error: Error | undefined, reply?: Reader) => void;
/** A packet as Rust pushes it. */
type Pushed = [cmd: Cmd, body: Uint8Array, ...fields: (string | number)[]];

/**
 * One client's end of the boundary: it asks Rust to `perform`, and has the methods that `src/js/host.rs` names.
 * Those must not throw, which would unwind through wasm.
 * @internal
 */
export class Host {
  readonly events = new Events();
  readonly router = new Router(this.events);
  readonly options: ClientOptions<FormatKind>;
  readonly format: BodyFormat;
  readonly #id = uniqueId();
  readonly #outcomes = new Map<number, Outcome>();
  #transform: Transform = {};
  /** What the transform threw, for the "close" event that follows. */
  #thrown: unknown;

  constructor(options: ClientOptions<FormatKind>) {
    checkLoaded();
    const values = clientOptions(options, "the client's options");
    this.options = { ...options };
    this.format = toBodyFormat(this.perform(Operation.Create, values));
    hosts.set(this.#id, this);
  }

  perform(operation: Operation, values: unknown[] = []): number {
    lineUp(values);
    const result = perform(this.#id, operation);
    if (Number.isNaN(result)) throw takePushed()[0];
    return result;
  }

  /** Returns a ticket, through which Rust calls `outcome` once. */
  expect(outcome: Outcome): number {
    const ticket = uniqueId();
    this.#outcomes.set(ticket, outcome);
    return ticket;
  }

  interrupt(): void {
    this.router.interrupted = true;
  }

  opened(): void {
    this.events.emit("open", undefined);
  }

  closed(code: number, reason: string, error: TickwireError | undefined, unsent: number): void {
    if (error?.code === "TRANSFORM_FAILED") error.cause = this.#thrown;
    this.events.emit("close", { code, reason, error, unsent });
  }

  warned(warning: TickwireError): boolean {
    return this.events.emit("warning", warning);
  }

  settled(ticket: number, error: Error | undefined, ...reply: Pushed | []): void {
    const outcome = this.#outcomes.get(ticket);
    this.#outcomes.delete(ticket);
    if (reply.length === 0) return outcome?.(error);
    const { cmd, header, body } = toParts(reply as Pushed);
    outcome?.(error, new Reader(new DataView(body.buffer), { ...this.format, cmd, header }, 0, body.length));
  }

  startTransform(): boolean {
    return this.#transforming(() => {
      this.#transform = checkTransform(this.options.transform?.());
    });
  }

  transform(outgoing: number, ...packet: Pushed): boolean {
    return this.#transforming(() => {
      const { cmd, header, body } = applyTransform(this.#transform, outgoing === 1, toParts(packet));
      lineUp([checkCmd(cmd), body, headerValues(header, "header")].flat());
    });
  }

  dropped(): void {
    hosts.delete(this.#id);
  }

  #transforming(work: () => void): boolean {
    try {
      work();
      return true;
    } catch (thrown) {
      lineUp([describe((this.#thrown = thrown))]);
      return false;
    }
  }
}

function toParts([cmd, body, ...fields]: Pushed): PacketParts {
  const header: Header = {};
  for (let at = 0; at < fields.length; at += 2) header[fields[at] as string] = fields[at + 1] as number;
  return { cmd, header, body };
}
