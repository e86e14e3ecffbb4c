// Checks the names and types of what the game gives, and lays the values out in the order in which
// `src/js` pulls them. What is absent stays `undefined`: the defaults, and what is possible, are Rust's to know.
import { STRINGS } from "../codec/encoding.ts";
import { fail, type Cmd } from "../codec/error.ts";

/** Returns the value for Rust, or an array of several. */
type Check = (value: unknown, name: string) => unknown;

function mustBe(name: string, expected: string): never {
  fail("BAD_OPTION", `${name} must be ${expected}`);
}

function isObject(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

const string: Check = (value, name) => (typeof value === "string" ? value : mustBe(name, "a string"));
const callback: Check = (value, name) => typeof value === "function" || mustBe(name, "a function");
const integer: Check = (value, name) => (Number.isSafeInteger(value) ? value : mustBe(name, "an integer"));
const amount: Check = (value, name) =>
  typeof value === "number" && value >= 0 ? value : mustBe(name, "a number that is not negative");

/** For an option that stays in TypeScript. */
const kept: Check = () => [];

function oneOf(...names: string[]): Check {
  return (value, name) =>
    names.includes(value as string) ? names.indexOf(value as string) : mustBe(name, `one of: ${names.join(" ")}`);
}

function listOf(check: Check): Check {
  return (value, name) =>
    Array.isArray(value)
      ? [value.length, ...Array.from(value, (item) => check(item, name)).flat()]
      : mustBe(name, "an array");
}

function shape(checks: Record<string, Check>, required?: string): (value: unknown, name: string) => unknown[] {
  return (value, name) => {
    if (!isObject(value)) mustBe(name, "an object");
    for (const key of Object.keys(value)) {
      if (!Object.hasOwn(checks, key)) {
        fail("BAD_OPTION", `unknown name "${key}" in ${name}; known are: ${Object.keys(checks).join(" ")}`);
      }
    }
    return Object.entries(checks).flatMap(([key, check]) =>
      value[key] === undefined && key !== required ? undefined : check(value[key], key),
    );
  };
}

const headerFields = listOf((field, name) => {
  if (!Array.isArray(field) || field.length > 3) mustBe(`each field of ${name}`, "[name, type, default?]");
  const [fieldName, type, byDefault] = field as unknown[];
  return [
    string(fieldName, "a field's name"),
    oneOf("u8", "u16", "u24", "u32", "i8", "i16", "i32")(type, "a field's type"),
    byDefault === undefined ? undefined : integer(byDefault, "a field's default"),
  ];
});

const KINDS = ["binary", "json", "text"];
const anyFormat = { type: (value: unknown) => KINDS.indexOf(value as string) + 2, maxPacket: amount };
const textFormat = { ...anyFormat, frames: oneOf("binary", "text"), delimiter: string };
const formats = [
  shape(
    {
      ...anyFormat,
      header: headerFields,
      endian: oneOf("big", "little"),
      strings: oneOf(...STRINGS),
      lengthCounts: oneOf("packet", "rest", "body"),
      sendHeader: headerFields,
    },
    "header",
  ),
  shape({ ...textFormat, key: string, errorKey: string }),
  shape(textFormat),
];

const format: Check = (value, name) => {
  if (!isObject(value)) {
    const preset = oneOf("short", "int32le", "json", "text")(value, name) as number;
    return preset < 2 ? preset : format({ type: value }, name);
  }
  const type = value.type ?? "binary";
  return formats[oneOf(...KINDS)(type, "type") as number]?.({ ...value, type }, name);
};

const signal = { cmd: kept, body: kept };
const backoff = shape({ minDelay: amount, maxDelay: amount, stableAfter: amount, attempts: amount });

/** @internal */
export const heartbeatOptions = shape({ interval: amount, timeout: amount, reply: kept, ...signal });

const forRust = {
  protocols: (value, name) => listOf(string)([value].flat(), name),
  socket: callback,
  connectTimeout: amount,
  requestTimeout: amount,
  maxInbox: amount,
  maxOutbox: amount,
  maxRequests: amount,
  maxBuffered: amount,
  maxBatch: amount,
  dispatch: oneOf("immediate", "manual", "manualWhileVisible"),
  flush: oneOf("immediate", "microtask", "manual"),
  resume: (value, name) => (typeof value === "boolean" ? value : mustBe(name, "a boolean")),
  transform: callback,
  goodbye: (value, name) => Boolean(shape(signal)(value, name)),
  reconnect: (value, name) => value !== false && [true, ...backoff(value === true ? {} : value, name)],
  format,
} satisfies Record<string, Check>;

/** @internal */
export const clientOptions = shape(
  {
    ...forRust,
    // A mini-game runtime has no `URL` to compare with.
    url: (value, name) =>
      (isObject(value) && value instanceof URL) || typeof value === "function" || string(value, name),
    heartbeat: kept,
    onConnect: callback,
    shouldReconnect: callback,
  },
  "url",
);

/** @internal */
export const pumpBudget = shape({ maxMillis: amount, maxPackets: amount });

/** @internal */
export const headerValues: Check = (value, name) => {
  if (!isObject(value)) mustBe(name, "an object");
  const fields = Object.entries(value).filter(([, number]) => number !== undefined);
  for (const [field, number] of fields) {
    if (!Number.isSafeInteger(number)) fail("OUT_OF_RANGE", `the header's ${field} must be an integer`);
  }
  return [fields.length, ...fields.flat()];
};

/** @internal */
export function checkCmd(cmd: unknown): Cmd {
  if (typeof cmd === "string" || Number.isSafeInteger(cmd)) return cmd as Cmd;
  fail("BAD_ARGUMENT", "a command must be an integer or a string");
}

/** @internal */
export const sendOptions = shape({
  header: headerValues,
  ttl: amount,
  latest: (key, name) => [1, typeof key === "string" ? key : integer(key, name)],
});

/** @internal */
export const requestOptions = shape({
  header: headerValues,
  seq: string,
  timeout: amount,
  reply: (value, name) => {
    const cmds = [value].flat().map((reply) => checkCmd(isObject(reply) ? reply.cmd : reply));
    return cmds.length ? [cmds.length, ...cmds] : mustBe(name, "at least one command");
  },
  signal: (value, name) => (isObject(value) && "aborted" in value) || mustBe(name, "an AbortSignal"),
});
