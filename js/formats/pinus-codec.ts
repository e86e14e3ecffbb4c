// Pomelo's protocol. A package is a type, a 24-bit length and a body; the body of a data package is a message.
import type { Codec, Packet } from "../client/codec.ts";
import { fail, type Cmd } from "../codec/error.ts";
import { parseJson, stringifyJson } from "../codec/json.ts";
import { Reader } from "../codec/reader.ts";
import { encodeText } from "../codec/strings.ts";
import { Writer } from "../codec/writer.ts";
import { Protos } from "./pinus-protobuf.ts";
import { HANDSHAKE } from "./preset.ts";

const Package = { handshake: 1, acknowledge: 2, heartbeat: 3, data: 4, kick: 5 };
/** A message's first byte is one of these, plus `CODED_ROUTE` if the dictionary's number stands for its route. */
const Message = { request: 0, notify: 2, response: 4, push: 6 };
const CODED_ROUTE = 1;

const HEADER_BYTES = 4;
const OK = 200;
/** What Pinus puts into the reply of a handler that failed. */
const FAILED = 500;
const OLD_CLIENT = 501;

/** @internal */
export const ACKNOWLEDGE = "$acknowledge";
/** @internal */
export const HEARTBEAT = "$heartbeat";

/**
 * The server's answer to the handshake.
 * @internal
 */
export interface Welcome {
  code?: number;
  sys?: { heartbeat?: number; dict?: Record<string, number>; protos?: { client?: object; server?: object } };
  user?: unknown;
}

/**
 * The dictionary and the protos come with the handshake, but a game may send before it, and a packet may wait for
 * the next session. So `encode` writes the route in full and the body as JSON, and `outgoing` compresses both.
 * @internal
 */
export class PinusCodec implements Codec {
  readonly numbered = true;
  /** For the floats of protobuf bodies. The protocol's own numbers are big-endian. */
  readonly endian = "little";
  readonly maxPacket: number | undefined;
  #codes = new Map<string, number>();
  #routes = new Map<number, string>();
  #clientProtos = new Protos();
  #serverProtos = new Protos();
  /** The routes of the requests whose replies will be protobuf, since a reply has only the request's number. */
  readonly #asked = new Map<number, string>();

  constructor(maxPacket: number | undefined) {
    this.maxPacket = maxPacket;
  }

  split(start: Reader): number {
    const type = start.readUnsignedByte();
    if (type < Package.handshake || type > Package.kick) fail("BAD_MESSAGE", `Pinus has no package of type ${type}`);
    return readBigEndian(start, 3);
  }

  encode({ cmd, seq, body = {} }: Packet & { cmd: Cmd }): Uint8Array {
    if (cmd === HANDSHAKE) return pack(Package.handshake, newWriter().writeUTFBytes(stringifyJson(body)));
    if (cmd === ACKNOWLEDGE) return pack(Package.acknowledge, newWriter());
    if (cmd === HEARTBEAT) return pack(Package.heartbeat, newWriter());
    if (typeof cmd !== "string") fail("BAD_ARGUMENT", 'a route is a string, such as "chat.chatHandler.send"', cmd);
    const json = stringifyJson(body);
    // A mistake should throw at the send, and not end the connection from `outgoing`.
    if (this.#clientProtos.has(cmd)) this.#clientProtos.write(newWriter(), cmd, parseJson(json));
    return pack(Package.data, startMessage(seq, cmd).writeUTFBytes(json));
  }

  outgoing(frame: Uint8Array): Uint8Array {
    if (frame[0] !== Package.data) return frame;
    const r = new Reader(frame.subarray(HEADER_BYTES));
    const seq = r.readUnsignedByte() === Message.request ? r.readVarint() : undefined;
    const route = r.readUTFBytes(r.readUnsignedByte());
    if (seq && this.#serverProtos.has(route)) this.#asked.set(seq, route);
    const w = startMessage(seq, this.#codes.get(route) ?? route);
    if (this.#clientProtos.has(route)) this.#clientProtos.write(w, route, parseJson(r.readUTFBytes()));
    else w.writeBytes(r.readBytes());
    return pack(Package.data, w);
  }

  decode(r: Reader | string): Packet {
    if (typeof r === "string") fail("BAD_MESSAGE", "a text message: pinus needs the server's hybrid connector");
    const type = r.readUnsignedByte();
    r.position = HEADER_BYTES;
    switch (type) {
      case Package.handshake:
        return this.#welcome(readJson(r) as Welcome);
      case Package.heartbeat:
        return { cmd: HEARTBEAT };
      case Package.data:
        return this.#decodeMessage(r);
      case Package.kick:
        return fail("KICKED", (readJson(r) as { reason?: string }).reason ?? "kick");
      default:
        return fail("BAD_MESSAGE", `a server sends no package of type ${type}`);
    }
  }

  #welcome(welcome: Welcome): Packet {
    const { code, sys: { dict = {}, protos } = {} } = welcome;
    if (code !== OK) {
      const why = code === OLD_CLIENT ? "checkClient refused sys" : "its handshake failed, or it has useCrypto";
      const message = `the server answered ${String(code)}: ${why}`;
      return { cmd: HANDSHAKE, error: { code, message }, body: welcome };
    }
    this.#codes = new Map(Object.entries(dict));
    this.#routes = new Map(Array.from(this.#codes, ([route, number]) => [number, route]));
    this.#clientProtos = new Protos(protos?.client);
    this.#serverProtos = new Protos(protos?.server);
    return { cmd: HANDSHAKE, body: welcome };
  }

  #decodeMessage(r: Reader): Packet {
    const flags = r.readUnsignedByte();
    if ((flags & ~CODED_ROUTE) === Message.response) return this.#decodeResponse(r.readVarint(), r);
    if ((flags & ~CODED_ROUTE) !== Message.push) {
      fail("BAD_MESSAGE", `a message has the flags 0x${flags.toString(16)}: gzip and other extensions are left out`);
    }
    const route = flags & CODED_ROUTE ? this.#routeOf(readBigEndian(r, 2)) : r.readUTFBytes(r.readUnsignedByte());
    return { cmd: route, body: this.#serverProtos.has(route) ? this.#serverProtos.read(r, route) : readJson(r) };
  }

  #decodeResponse(seq: number, r: Reader): Packet {
    const route = this.#asked.get(seq);
    this.#asked.delete(seq);
    // Pinus sends no bytes for a reply that lacks a required field, as that of a failed handler may.
    if (route !== undefined && r.bytesAvailable === 0 && this.#serverProtos.requiresFields(route)) {
      return { seq, error: "the server's reply did not fit its proto; see the server's log" };
    }
    const body = route === undefined ? readJson(r) : this.#serverProtos.read(r, route);
    const hasFailed = (body as { code?: unknown } | null)?.code === FAILED;
    return { seq, body, error: hasFailed && { message: `the handler failed with ${FAILED}`, ...(body as object) } };
  }

  #routeOf(code: number): string {
    return this.#routes.get(code) ?? fail("BAD_MESSAGE", `the dictionary has no route ${code}`);
  }
}

const newWriter = (): Writer => new Writer({ endian: "little" });

const readJson = (r: Reader): unknown => (r.bytesAvailable > 0 ? parseJson(r.readUTFBytes()) : {});

const readBigEndian = (r: Reader, size: number): number => r.readBytes(size).reduce((sum, byte) => sum * 256 + byte);

function startMessage(seq: number | undefined, route: string | number): Writer {
  const flags = (seq ? Message.request : Message.notify) | (typeof route === "number" ? CODED_ROUTE : 0);
  const w = newWriter().writeByte(flags);
  if (seq) w.writeVarint(seq);
  if (typeof route === "number") return w.writeUnsignedByte(route >> 8).writeByte(route & 0xff);
  const name = encodeText(route);
  if (name.length > 0xff) fail("OUT_OF_RANGE", "a route has at most 255 bytes", route);
  return w.writeByte(name.length).writeBytes(name);
}

function pack(type: number, body: Writer): Uint8Array {
  if (body.length >= 1 << 24) fail("PACKET_TOO_LARGE", "a package of Pinus holds less than 16 MiB");
  return new Writer()
    .writeInt((type << 24) | body.length)
    .writeBytes(body)
    .toBytes();
}
