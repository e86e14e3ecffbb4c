// Checks the names and types of what the game gives, and copies it into plain values for Rust to read by name.
// What is absent stays so: the defaults, and what is possible, are Rust's to know.
import type { Marks } from "../bridge/bridge.ts";
import type { WirePacket } from "../bridge/host.ts";
import { fail, type Cmd } from "../codec/error.ts";
import { checkText } from "../codec/strings.ts";

type Check<T = unknown> = (value: unknown, name: string) => T;

function mustBe(name: string, expected: string): never {
  fail("BAD_OPTION", `${name} must be ${expected}`);
}

function unknownName(key: string, name: string, known: string[]): never {
  fail("BAD_OPTION", `unknown name "${key}" in ${name}; known are: ${known.join(" ")}`);
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function isPlain(value: unknown): value is Record<string, unknown> {
  return isObject(value) && !Object.getPrototypeOf(Object.getPrototypeOf(value) ?? Object.prototype);
}

const anything: Check = (value) => value;
const string: Check<string> = (value, name) => (typeof value === "string" ? value : mustBe(name, "a string"));
const boolean: Check = (value, name) => (typeof value === "boolean" ? value : mustBe(name, "a boolean"));
const callback: Check = (value, name) => (typeof value === "function" ? value : mustBe(name, "a function"));
const integer: Check<number> = (value, name) =>
  Number.isSafeInteger(value) ? (value as number) : mustBe(name, "an integer");
const amount: Check<number> = (value, name) =>
  typeof value === "number" && value >= 0 ? value : mustBe(name, "a number that is not negative");

function listOf(check: Check): Check {
  return (value, name) =>
    Array.isArray(value) ? Array.from(value, (item) => check(item, name)) : mustBe(name, "an array");
}

type Checked<Checks extends Record<string, Check>> = { [Key in keyof Checks]?: ReturnType<Checks[Key]> };

/** Reads each known member, also one that a class gives its instances, and lets others be. A method keeps its `this`. */
function members<Checks extends Record<string, Check>>(checks: Checks, ...required: string[]): Check<Checked<Checks>> {
  return (value, name) => {
    if (!isObject(value)) mustBe(name, "an object");
    const checked: Record<string, unknown> = {};
    for (const [key, check] of Object.entries(checks)) {
      const member: unknown = typeof value[key] === "function" ? value[key].bind(value) : value[key];
      if (member !== undefined || required.includes(key)) checked[key] = check(member, key);
    }
    return checked as Checked<Checks>;
  };
}

/** The same, but a plain object's other members are misspelt. An instance's are its own state. */
function shape<Checks extends Record<string, Check>>(checks: Checks, ...required: string[]): Check<Checked<Checks>> {
  const known = Object.keys(checks);
  const read = members(checks, ...required);
  return (value, name) => {
    for (const key of isPlain(value) ? Object.keys(value) : []) if (!known.includes(key)) unknownName(key, name, known);
    return read(value, name);
  };
}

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
