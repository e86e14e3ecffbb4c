import type { Expectation } from "../bridge/host.ts";
import { describe, fail, TickwireError, type Cmd } from "../codec/error.ts";
import { stringifyJson } from "../codec/json.ts";
import type { MessageType } from "../codec/message.ts";
import type { Header, Reader } from "../codec/reader.ts";
import { requestOptions } from "./check-options.ts";
import type { FormatKind, Payload } from "./formats.ts";
import type { ClientHost } from "./host.ts";
import { checkType, cmdOf, isMessageType, type Target } from "./payload.ts";
import { withHeader } from "./send.ts";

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
  host: ClientHost,
  [target, body, options = {}]: RequestArguments,
  origin?: Pick<Expectation, "owner" | "link">,
): Promise<unknown> {
  const answer = new Promise((resolve, reject) => {
    const { reply = [], header, seq, timeout, signal } = requestOptions(options, "request's options");
    const types = reply.filter(isMessageType).map((type) => checkType(host.format, type));
    const numbering = takeNumber(host, seq, reply.length === 0);
    const expects = { replies: (reply as Target[]).map(cmdOf), seq, timeout, ...numbering, ...origin };
    if (signal?.aborted) fail("ABORTED", "the request was aborted", cmdOf(target));
    const packet = withHeader(host, host.encodeTapped(target, body, numbering?.number), header);

    let ticket = 0;
    const abort = (): void => host.bridge.enter((core) => core.abortRequest(ticket));
    const settled = (error: TickwireError | undefined, reader?: Reader): void => {
      signal?.removeEventListener("abort", abort);
      try {
        if (!reader) throw error as Error;
        resolve(readReply(host, reader, types, Array.isArray(options.reply), packet.cmd));
      } catch (thrown) {
        // eslint-disable-next-line @typescript-eslint/prefer-promise-reject-errors -- only passed on
        reject(thrown);
      }
    };
    signal?.addEventListener("abort", abort);
    host.expect(settled, (core, given) => core.request((ticket = given), packet, expects));
  });
  return host.extension.watch?.(answer) ?? answer;
}

/** A codec puts a request's number into the packet itself, so it needs that beforehand. */
function takeNumber(
  host: ClientHost,
  seq: string | undefined,
  mayNumber: boolean,
): Pick<Expectation, "seq" | "number"> | undefined {
  if (host.format.kind !== "codec") return undefined;
  if (seq !== undefined) fail("BAD_OPTION", "a codec takes no seq: it numbers requests if it says numbered: true");
  if (!mayNumber || !host.session.codec?.codec.numbered) return undefined;
  return { seq: "seq", number: host.callAlive((core) => core.takeRequestNumber()) };
}

function readReply(
  host: ClientHost,
  reader: Reader,
  types: MessageType<unknown>[],
  isTagged: boolean,
  asked: Cmd,
): unknown {
  const { cmd } = reader;
  if (host.format.kind === "codec") checkFailure(host, reader, asked);
  const type = types.find((candidate) => `${candidate.cmd}` === `${cmd}`);
  const value = host.payloadOf(reader, type);
  if (type) return isTagged ? { cmd: type.cmd, value } : value;
  return host.format.kind === "text" ? Object.defineProperty(value, "cmd", { value: cmd }) : value;
}

function checkFailure(host: ClientHost, reader: Reader, cmd: Cmd): void {
  const decoded = host.decoded.of(reader);
  const cause = decoded.error;
  if (!cause) return;
  if (cause instanceof TickwireError) throw cause;
  const { code = cause, message = inWords(cause) } = Object(cause) as {
    code?: unknown;
    message?: unknown;
  };
  const error = new TickwireError("REQUEST_FAILED", `request ${JSON.stringify(cmd)}: ${describe(message)}`, {
    cmd,
    cause,
  });
  throw Object.assign(error, { serverCode: Number.isInteger(code) ? code : undefined, reply: decoded.open() });
}

function inWords(error: unknown): unknown {
  try {
    return typeof error === "object" ? stringifyJson(error) : error;
  } catch {
    return error;
  }
}
