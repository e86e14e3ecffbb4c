// JSON-RPC 2.0: https://www.jsonrpc.org/specification
import type { Packet } from "../client/codec.ts";
import type { CodecOptions, Link } from "../client/options.ts";
import { fail, type Cmd } from "../codec/error.ts";
import { parseJson, stringifyJson } from "../codec/json.ts";
import { splitOptions, type PresetOptions } from "./preset.ts";

// The specification keeps the names that begin with "rpc." from applications.
const BATCH = "rpc.batch";
const ERROR = "rpc.error";
const RESPONSE = "rpc.response";

const METHOD_NOT_FOUND = { code: -32601, message: "Method not found" };

/** The id of a call in a batch: the request's number, the call's place, and how many calls there are. */
const BATCH_ID = /^(\d+):(\d+)\/(\d+)$/;

/** What {@link jsonRpc} takes: the client's options, and these. */
export type JsonRpcOptions = PresetOptions & {
  /** What ends each message, such as `"\n"` for a TCP server behind a bridge. A WebSocket server needs none. */
  delimiter?: string;
};

interface Message {
  id?: unknown;
  method?: Cmd;
  /** What the server `rpc-websockets` has in place of `method`. */
  notification?: Cmd;
  params?: unknown;
  result?: unknown;
  error?: unknown;
}

/** Options for a JSON-RPC 2.0 server. `request` makes a call and `send` a notification; a body is the params. */
export function jsonRpc(options: JsonRpcOptions): CodecOptions {
  const [{ delimiter, maxPacket }, rest] = splitOptions("jsonRpc", options, ["delimiter", "maxPacket"], ["format"]);
  return Object.assign(rest, {
    format: (link: Link<"codec">) => ({
      text: true,
      numbered: true,
      split: delimiter,
      maxPacket,
      encode,
      decode: (frame: string) => decode(frame.trim(), link),
    }),
  });
}

function encode({ cmd, seq, body }: Packet): string {
  if (cmd === RESPONSE) return stringifyJson(body);
  if (cmd !== BATCH) return stringifyJson(call(cmd, body, seq));
  if (!Array.isArray(body) || body.length === 0) fail("BAD_ARGUMENT", "a batch is an array of { method, params }", cmd);
  const idAt = (index: number): string | undefined => (seq ? `${seq}:${index}/${body.length}` : undefined);
  return stringifyJson(body.map((item: Message | null, index) => call(item?.method, item?.params, idAt(index))));
}

function call(method: unknown, params: unknown, id: number | string | undefined): object {
  if (typeof method !== "string") fail("BAD_ARGUMENT", "a JSON-RPC method is a string");
  if (params !== undefined && Object(params) !== params) {
    fail("BAD_ARGUMENT", "JSON-RPC params are an array or an object: put a single value into an array", method);
  }
  return { jsonrpc: "2.0", id, method, params };
}

function decode(frame: string, link: Link<"codec">): Packet[] {
  if (frame === "") return [];
  const parsed = parseJson(frame);
  const [packets, batch, refusals]: [Packet[], Message[], object[]] = [[], [], []];
  for (const item of [parsed].flat()) {
    const message = Object(item) as Message;
    const { id, method = message.notification, params, result, error } = message;
    if (method !== undefined) {
      if (id == null) packets.push({ cmd: method, body: params });
      else refusals.push({ jsonrpc: "2.0", id, error: METHOD_NOT_FOUND });
    } else if (!("result" in message || "error" in message || "id" in message)) {
      fail("BAD_MESSAGE", `this is not JSON-RPC: ${frame.slice(0, 100)}`);
    } else if (typeof id === "string" && BATCH_ID.test(id)) {
      batch.push(message);
    } else if (Number.isSafeInteger(Number(id)) && Number(id) > 0) {
      packets.push({ seq: Number(id), error, body: error ?? result });
    } else if (error) {
      packets.push({ cmd: ERROR, body: error });
    }
  }
  if (refusals.length > 0) link.send(RESPONSE, Array.isArray(parsed) ? refusals : refusals[0]);
  return batch.length > 0 ? [...packets, decodeBatch(batch)] : packets;
}

/** One reply, with the outcomes in the order of the calls. A server may answer them in any. */
function decodeBatch(responses: Message[]): Packet {
  const [, seq, , count] = BATCH_ID.exec(String(responses[0]?.id)) as RegExpExecArray;
  const byId = new Map(responses.map((response) => [response.id, response]));
  const ordered = responses.map((_, index) => byId.get(`${seq}:${index}/${count}`));
  if (ordered.length !== Number(count) || !ordered.every((response) => response !== undefined)) {
    return {
      seq: Number(seq),
      error: `the server did not answer the batch's ${count} calls together`,
      body: responses,
    };
  }
  return { seq: Number(seq), body: ordered.map(({ result, error }) => (error ? { error } : { result })) };
}
