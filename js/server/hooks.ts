// Answers the addon's two questions with the game's `admit` and `fetch`.
import { deserialize, serialize } from "node:v8";
import { isPromise } from "../client/events.ts";
import { fail, TickwireError } from "../codec/error.ts";
import { failureOf, toBase64, type Answer } from "./commands.ts";
import { fromBase64, type EventOf } from "./events.ts";
import type { ServerOptions } from "./options.ts";
import type { Supervisor } from "./supervisor.ts";

/** As in crates/server/src/admission: an identity travels to other nodes in a header, as base64. */
const MAX_IDENTITY = 6 << 10;
const FAILED = { response: { status: 500, headers: [], body: "" } };
const BAD_REQUEST = { response: { status: 400, headers: [], body: "" } };

/** @internal */
export function admit(
  { kind, room, ticket, request }: EventOf<"admit">,
  options: ServerOptions,
  supervisor: Supervisor,
  answer: (answer: Answer) => void,
): void {
  const refuse = (error: TickwireError): void =>
    answer({ refused: { error: failureOf(error), refusal: error.serverCode as string | undefined } });
  const visitor = { kind, code: room ?? undefined, ticket: ticket ?? undefined, address: request.address };
  void supervisor.run(() => options.admit?.({ ...visitor, headers: new Headers(request.headers) }), {
    what: () => "admit",
    done(identity) {
      if (identity == null || identity === false) refuse(new TickwireError("FORBIDDEN", "the game does not admit you"));
      else answer({ identity: packIdentity(identity) });
    },
    failed: (thrown) => refuse(supervisor.explain("admit", thrown, "FORBIDDEN", "UPSTREAM_FAILED")),
  });
}

function packIdentity(identity: unknown): string {
  const bytes = serialize(identity);
  if (bytes.length > MAX_IDENTITY)
    fail("OUT_OF_RANGE", `an identity has ${bytes.length} bytes, of at most ${MAX_IDENTITY}`);
  return toBase64(bytes);
}

/** @internal */
export function unpackIdentity(packed: string | null): unknown {
  return packed === null ? undefined : deserialize(fromBase64(packed));
}

/** @internal */
export function fetch(
  event: EventOf<"fetch">,
  options: ServerOptions,
  supervisor: Supervisor,
  answer: (answer: Answer) => void,
): void {
  const request = requestOf(event);
  if (!request) return answer(BAD_REQUEST);
  const what = (): string => `fetch of ${JSON.stringify(new URL(request.url).pathname)}`;
  const respond = (): unknown => {
    const response = options.fetch?.(request, { address: event.request.address });
    return isPromise(response) ? response.then(answerWith) : answerWith(response);
  };
  void supervisor.run(respond, {
    what,
    done: answer,
    failed(thrown) {
      supervisor.report(what(), thrown);
      answer(FAILED);
    },
  });
}

/** `undefined` for what the Fetch standard cannot hold, such as a TRACE or a bad host. */
function requestOf({ method, request, body }: EventOf<"fetch">): Request | undefined {
  try {
    const headers = new Headers(request.headers);
    // The origin alone, so that a host cannot bring a path of its own.
    const { origin } = new URL(`http://${headers.get("host") ?? "localhost"}`);
    const hasBody = method !== "GET" && method !== "HEAD";
    return new Request(origin + request.target, { method, headers, body: hasBody ? fromBase64(body) : null });
  } catch {
    return undefined;
  }
}

async function answerWith(given: unknown): Promise<Answer> {
  if (given == null) return "pass";
  // Not by `instanceof`, since frameworks put a class of their own in its place.
  const response = given as Response;
  if (typeof response.arrayBuffer !== "function") fail("BAD_ARGUMENT", "it must give a Response, or nothing");
  const body = toBase64(new Uint8Array(await response.arrayBuffer()));
  // The server frames the body itself.
  const stale = ["content-length", "transfer-encoding"];
  // What came from `fetch` has a URL, and has been decoded.
  if (response.url) stale.push("content-encoding");
  const headers = [...response.headers].filter(([name]) => !stale.includes(name));
  return { response: { status: response.status, headers, body } };
}
