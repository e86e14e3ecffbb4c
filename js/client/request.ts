import { requestOptions } from "./check-options.ts";
import { fail, type Cmd } from "../codec/error.ts";
import type { FormatKind, Header, Payload } from "./formats.ts";
import { Operation } from "../generated/tickwire.js";
import type { Host } from "../bridge/host.ts";
import type { MessageType } from "../codec/message.ts";
import { cmdOf, decodeBody, isMessageType, type Target } from "./payload.ts";

/** What answers a request: a command or a message, or several, such as one for success and one for failure. */
export type Replies = Cmd | MessageType<unknown> | readonly Cmd[] | readonly MessageType<unknown>[];

/** How a request knows its reply, and how long it waits. */
export interface RequestOptions<R extends Replies = Replies> {
  /** What answers it, first in first out: by default its own command, or with `seq` any. */
  reply?: R;
  /** Numbers the request in this header field, or JSON member, and takes the packet with that number as its reply. */
  seq?: string;
  /** How long to wait, in place of the client's `requestTimeout`. */
  timeout?: number;
  /** Rejects it with `ABORTED`, and withdraws it if it has not left yet. */
  signal?: AbortSignal;
  /** Values for the header's other fields. */
  header?: Readonly<Header>;
}

/**
 * What a request resolves to: what a handler of the reply would get. Where that would not say which of several
 * replies came, `cmd` does.
 */
export type Reply<R extends Replies, Kind extends FormatKind> =
  R extends MessageType<infer T>
    ? T
    : R extends readonly MessageType<unknown>[]
      ? Tagged<R[number]>
      : Kind extends "text"
        ? string[] & { readonly cmd: string }
        : Payload<Kind>;

/** One of several typed replies. */
type Tagged<M> = M extends MessageType<infer T, infer C> ? { cmd: C; value: T } : never;

/** @internal */
export type RequestArguments = [target: Target, body?: unknown, options?: RequestOptions];

/**
 * It is not `async`, since each further promise would delay the game's code.
 * @internal
 */
export function request(
  host: Host,
  [target, body, options = {}]: RequestArguments,
  owner?: number,
  link?: number,
): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const values = requestOptions(options, "request's options");
    const { reply = [], signal } = options;
    const replies = [reply].flat() as Target[];
    const packet = host.encode(target, body);
    if (signal?.aborted) fail("ABORTED", "the request was aborted", cmdOf(target));

    const abort = (): void => void host.perform(Operation.Abort, [ticket]);
    const ticket = host.expect((error, reader) => {
      signal?.removeEventListener("abort", abort);
      try {
        if (!reader) throw error as Error;
        const { cmd } = reader;
        const type = replies.find((candidate) => isMessageType(candidate) && `${candidate.cmd}` === `${cmd}`);
        const value = isMessageType(type) ? type.read(reader) : decodeBody(host.format, reader);
        if (type) resolve(Array.isArray(reply) ? { cmd: cmdOf(type), value } : value);
        else resolve(host.format.kind === "text" ? Object.defineProperty(value, "cmd", { value: cmd }) : value);
      } catch (thrown) {
        // eslint-disable-next-line @typescript-eslint/prefer-promise-reject-errors -- only passed on
        reject(thrown);
      }
    });
    signal?.addEventListener("abort", abort);
    try {
      host.perform(Operation.Request, [ticket, owner, link, ...packet, ...values]);
    } catch (error) {
      host.settled(ticket, error as Error);
    }
  });
}
