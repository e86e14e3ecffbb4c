// Checks the names and types of what the game gives, and copies it into plain values for Rust to read by name.
// What is absent stays so: the defaults, and what is possible, are Rust's to know.
import type { Marks } from "../bridge/bridge.ts";
import type { WirePacket } from "../bridge/host.ts";
import {
  amount,
  anything,
  boolean,
  callback,
  integer,
  isObject,
  isPlain,
  listOf,
  members,
  mustBe,
  shape,
  string,
  unknownName,
  type Check,
} from "../codec/checks.ts";
import { fail, type Cmd } from "../codec/error.ts";
import { checkText } from "../codec/strings.ts";

const headerFields = listOf((field, name) => {
  if (!Array.isArray(field) || field.length > 3) mustBe(`each field of ${name}`, "[name, type, default?]");
  const [fieldName, type, byDefault] = field as unknown[];
  if (byDefault !== undefined && typeof byDefault !== "bigint") integer(byDefault, "a field's default");
  return { name: string(fieldName, "a field's name"), type: string(type, "a field's type"), byDefault };
});

const encoding = { maxPacket: amount, endian: string, strings: string };
const lines = { type: string, maxPacket: amount, frames: string, delimiter: string };
const formats = new Map<unknown, Check>([
  [
    "binary",
    shape(
      {
        type: string,
        ...encoding,
        header: headerFields,
        sendHeader: headerFields,
        lengthCounts: string,
        lengthAdjust: integer,
      },
      "header",
    ),
  ],
  ["json", shape({ ...lines, key: string, errorKey: string })],
  ["text", shape(lines)],
]);

const format: Check = (value, name) => {
  if (typeof value === "string" || typeof value === "function") return value;
  if (!isObject(value)) mustBe(name, "a name, a description, or a function that makes a codec");
  if ("decode" in value) mustBe(name, "a function that makes the codec, such as () => codec");
  return (formats.get(value.type ?? "binary") ?? mustBe("type", "one of: binary json text"))(value, name);
};

/** @internal */
export const codecShape = members(
  {
    ...encoding,
    text: boolean,
    numbered: boolean,
    split: (value, name) =>
      typeof value === "function" || (typeof value === "string" && value)
        ? value
        : mustBe(name, "a delimiter or a function"),
    decode: callback,
    encode: callback,
    incoming: callback,
    outgoing: callback,
  },
  "decode",
  "encode",
);

const signal = { cmd: anything, body: anything };
const backoff = shape({ minDelay: amount, maxDelay: amount, stableAfter: amount, attempts: amount });

/** @internal */
export const heartbeatOptions = shape({ interval: amount, timeout: amount, reply: anything, ...signal });

/** @internal */
export const clientOptions = shape(
  {
    // A mini-game runtime has no `URL` to compare with.
    url: (value, name) =>
      (isObject(value) && "href" in value) || typeof value === "function" ? value : string(value, name),
    protocols: (value, name) => listOf(string)([value].flat(), name),
    socket: callback,
    connectTimeout: amount,
    requestTimeout: amount,
    maxInbox: amount,
    maxOutbox: amount,
    maxRequests: amount,
    maxBuffered: amount,
    maxBatch: amount,
    dispatch: string,
    flush: string,
    resume: boolean,
    format,
    transform: callback,
    heartbeat: anything,
    goodbye: shape(signal),
    reconnect: (value, name) => value !== false && backoff(value === true ? {} : value, name),
    onConnect: callback,
    shouldReconnect: callback,
  },
  "url",
);

/** @internal */
export const pumpBudget = shape({ maxMillis: amount, maxPackets: amount });

/** @internal */
export const headerValues: Check<WirePacket["header"]> = (value, name) => {
  if (!isObject(value)) mustBe(name, "an object");
  const fields = Object.entries(value).filter(([, number]) => number !== undefined);
  for (const [field, number] of fields) {
    const isInteger = Number.isSafeInteger(number) || typeof number === "bigint";
    if (!isInteger) fail("OUT_OF_RANGE", `the header's ${field} must be an integer`);
  }
  return fields.flat() as WirePacket["header"];
};

/** @internal */
export function checkCmd(cmd: unknown): Cmd {
  if (Number.isSafeInteger(cmd)) return cmd as number;
  return typeof cmd === "string" ? checkText(cmd) : fail("BAD_ARGUMENT", "a command must be an integer or a string");
}

/**
 * Written out, since a game may give them with every send.
 * @internal
 */
export function sendOptions(value: unknown, link: number | undefined): Marks {
  if (!isObject(value)) mustBe("send's options", "an object");
  for (const key in value) {
    if (key !== "ttl" && key !== "latest" && key !== "header" && isPlain(value)) {
      unknownName(key, "send's options", ["header", "ttl", "latest"]);
    }
  }
  const { header, latest, ttl } = value;
  return {
    header: header === undefined ? undefined : headerValues(header, "header"),
    latest: latest === undefined || typeof latest === "string" ? latest : integer(latest, "latest"),
    ttl: ttl === undefined ? undefined : amount(ttl, "ttl"),
    link,
  };
}

/** @internal */
export const requestOptions = shape({
  header: headerValues,
  seq: string,
  timeout: amount,
  reply: (value, name): unknown[] => ([value].flat().length ? [value].flat() : mustBe(name, "at least one command")),
  signal: (value, name) =>
    isObject(value) && "aborted" in value ? (value as unknown as AbortSignal) : mustBe(name, "an AbortSignal"),
});
