// Socket.IO's protocol 5 over Engine.IO's protocol 4, which the servers from 3.0 on speak.
import type { Codec, Packet } from "../client/codec.ts";
import type { Link } from "../client/options.ts";
import { fail, type Cmd } from "../codec/error.ts";
import { parseJson, stringifyJson } from "../codec/json.ts";
import type { Reader } from "../codec/reader.ts";
import { HANDSHAKE } from "./preset.ts";

// A frame's first digit is Engine.IO's type, and a message's second is Socket.IO's.
const Engine = { open: "0", close: "1", ping: "2", pong: "3", message: "4", noop: "6" };
const Type = { connect: "0", disconnect: "1", event: "2", ack: "3", refusal: "4", binaryEvent: "5", binaryAck: "6" };

/** Socket.IO's type, the count of attachments, the namespace, an acknowledgement's id, and JSON. */
const MESSAGE = /^4(\d)(?:(\d+)-)?(?:(\/[^,]*),?)?(\d*)(.*)$/s;

/** A server drops a client that emits one of these. */
const RESERVED: Cmd[] = ["connect", "connect_error", "disconnect", "disconnecting", "newListener", "removeListener"];

const PONG = "$pong";
const NOOP = "$noop";
const ACK = "$ack";

interface Message {
  type: string;
  id: string;
  data: unknown;
}

/** @internal */
export class SocketIoCodec implements Codec {
  readonly numbered = true;
  readonly maxPacket: number;
  /** Resolves when Engine.IO's session is open, so that a namespace can be joined. */
  readonly opened: Promise<void>;
  #open: (() => void) | undefined;
  readonly #link: Link<"codec">;
  readonly #namespace: string;
  /** A message whose binary attachments are still arriving, each in a frame of its own. */
  #unfinished: { message: Message; count: number; attachments: Uint8Array[]; size: number } | undefined;

  constructor(link: Link<"codec">, namespace: string, maxPacket = 1 << 20) {
    this.#link = link;
    this.#namespace = namespace;
    this.maxPacket = maxPacket;
    this.opened = new Promise((resolve) => (this.#open = resolve));
  }

  encode({ cmd, seq, body }: Packet & { cmd: Cmd }): string {
    if (cmd === PONG) return Engine.pong;
    if (cmd === NOOP) return Engine.noop;
    if (cmd === HANDSHAKE) return this.#frame(Type.connect, "", body ?? {});
    if (cmd === ACK) return this.#frame(Type.ack, (body as Message).id, (body as Message).data);
    if (RESERVED.includes(cmd)) fail("BAD_ARGUMENT", `Socket.IO reserves the event "${cmd}"`, cmd);
    const args: unknown[] = Array.isArray(body) ? body : body === undefined ? [] : [body];
    if (args.some((arg) => typeof arg === "function")) {
      fail("BAD_ARGUMENT", "a function cannot be sent: for an acknowledgement, await request()", cmd);
    }
    return this.#frame(Type.event, seq ?? "", [cmd, ...args]);
  }

  #frame(type: string, id: string | number, data: unknown): string {
    const json = stringifyJson(data);
    // `stringifyJson` refuses all other bytes, but Node's turn themselves into this.
    if (json.includes('{"type":"Buffer","data":[')) fail("BAD_ARGUMENT", "socketIo cannot send binary arguments");
    return `${Engine.message}${type}${this.#namespace === "/" ? "" : `${this.#namespace},`}${id}${json}`;
  }

  decode(frame: Reader | string): Packet | undefined {
    if (typeof frame !== "string") return this.#attach(frame.readBytes());
    switch (frame[0]) {
      case Engine.open:
        this.#start(parseJson(frame.slice(1)) as { pingInterval: number; pingTimeout: number });
        return undefined;
      case Engine.ping:
        this.#link.send(PONG);
        return undefined;
      case Engine.close:
      case Engine.noop:
        return undefined;
      default:
        return this.#decodeMessage(frame);
    }
  }

  #start({ pingInterval, pingTimeout }: { pingInterval: number; pingTimeout: number }): void {
    // Only the server may ping. A heartbeat that it ignores lets the client notice when those pings stop.
    const timeout = pingInterval + pingTimeout;
    this.#link.setHeartbeat({ cmd: NOOP, interval: pingInterval, timeout });
    this.#open?.();
  }

  #decodeMessage(frame: string): Packet | undefined {
    const [, type = "", count = "0", namespace = "/", id = "", json] = MESSAGE.exec(frame) ?? [];
    if (type === "" || namespace !== this.#namespace || this.#unfinished) {
      fail("BAD_MESSAGE", `Socket.IO would not send this here: ${frame.slice(0, 100)}`);
    }
    const message = { type, id, data: json ? parseJson(json) : undefined };
    if (Number(count) === 0) return this.#toPacket(message);
    this.#unfinished = { message, count: Number(count), attachments: [], size: frame.length };
    return undefined;
  }

  #attach(bytes: Uint8Array): Packet | undefined {
    const unfinished = this.#unfinished ?? fail("BAD_MESSAGE", "a binary message: socketIo needs the default parser");
    const { message, count, attachments } = unfinished;
    // An empty attachment counts too, so that their number has a bound.
    unfinished.size += bytes.length + 1;
    if (unfinished.size > this.maxPacket) fail("PACKET_TOO_LARGE", "an event with its attachments exceeds maxPacket");
    if (attachments.push(bytes) < count) return undefined;
    this.#unfinished = undefined;
    return this.#toPacket({ ...message, data: withAttachments(message.data, attachments) });
  }

  #toPacket({ type, id, data }: Message): Packet {
    switch (type) {
      case Type.connect:
        return {
          cmd: HANDSHAKE,
          body: data ?? fail("BAD_MESSAGE", "the server is Socket.IO 2: 3.0 or later is needed"),
        };
      case Type.refusal:
        return { cmd: HANDSHAKE, error: data || "refused", body: data };
      case Type.disconnect:
        return fail("KICKED", "the server disconnected the socket");
      case Type.event:
      case Type.binaryEvent: {
        const [cmd, ...args] = toArguments(data);
        return { cmd: cmd as Cmd, body: id ? [...args, this.#acknowledger(id)] : args };
      }
      case Type.ack:
      case Type.binaryAck:
        return { seq: Number(id), body: toArguments(data) };
      default:
        return fail("BAD_MESSAGE", `Socket.IO has no packet of type ${type}`);
    }
  }

  #acknowledger(id: string): (...args: unknown[]) => void {
    let isSent = false;
    return (...data) => {
      isSent ||= this.#link.send(ACK, { id, data });
    };
  }
}

function toArguments(data: unknown): unknown[] {
  return Array.isArray(data) ? data : fail("BAD_MESSAGE", "an event's arguments must be an array");
}

function withAttachments(value: unknown, attachments: Uint8Array[]): unknown {
  if (typeof value !== "object" || value === null) return value;
  const members = value as Record<string, unknown>;
  if (members._placeholder === true) {
    return attachments[Number(members.num)] ?? fail("BAD_MESSAGE", "a placeholder has no attachment");
  }
  for (const key of Object.keys(members)) members[key] = withAttachments(members[key], attachments);
  return members;
}
