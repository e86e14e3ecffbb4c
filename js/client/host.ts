import { Bridge, type BridgeOwner } from "../bridge/bridge.ts";
import type { DecodedHead, FormatFacts, ReceivedPacket, WirePacket } from "../bridge/host.ts";
import { wasm } from "../bridge/wasm.ts";
import { asBytes } from "../codec/encoding.ts";
import { fail, TickwireError } from "../codec/error.ts";
import type { MessageType } from "../codec/message.ts";
import { Reader, type Header } from "../codec/reader.ts";
import type { Core } from "../generated/tickwire.js";
import { asCodec, DecodedPackets, readerOver, type CodecRunner } from "./codec.ts";
import { Events, log, type ClientEvents } from "./events.ts";
import type { Extension } from "./extension.ts";
import type { FormatKind } from "./formats.ts";
import { Handlers } from "./handlers.ts";
import { Hooks } from "./hooks.ts";
import type { ClientOptions } from "./options.ts";
import { checkType, cmdOf, decodeBody, encodeBody, isMessageType, writeBody, type Target } from "./payload.ts";
import { uniqueId, type Route } from "./route.ts";
import { Session } from "./session.ts";
import type { TappedPacket } from "./tap.ts";
import { applyTransform } from "./transform.ts";

type Outcome = (error: TickwireError | undefined, reply?: Reader) => void;

/**
 * A client's TypeScript side: it keeps the game's functions and values, and answers Rust's calls with them.
 * @internal
 */
export class ClientHost implements BridgeOwner {
  readonly events = new Events();
  readonly handlers = new Handlers(this.events);
  readonly decoded = new DecodedPackets();
  readonly hooks: Hooks;
  readonly extension: Extension;
  readonly bridge: Bridge;
  readonly format: FormatFacts;
  readonly received: BridgeOwner["received"];
  /** How many taps there are. */
  taps = 0;
  readonly #outcomes = new Map<number, Outcome>();
  readonly #onCrash: () => void;
  #session: Session | undefined;

  constructor(options: ClientOptions<FormatKind>, extension: Extension, onCrash: () => void) {
    wasm();
    this.extension = extension;
    this.#onCrash = onCrash;
    this.hooks = new Hooks(this, options);
    const { codec } = this.session;
    const { format, heartbeat, goodbye } = this.hooks.options;
    this.bridge = new Bridge(this, { ...this.hooks.options, ...extension, format: codec?.description ?? format });
    this.format = this.bridge.format;
    this.received = codec && ((core) => this.decoded.keepNewest(core.waitingPackets()));
    try {
      this.hooks.setHeartbeat(heartbeat);
      if (goodbye) this.hooks.checkSignal(goodbye);
    } catch (error) {
      this.destroy();
      throw error;
    }
  }

  /** The session that is running, or else the next. */
  get session(): Session {
    return (this.#session ??= asCodec(() => new Session(this)));
  }

  checkAlive(): void {
    if (!this.bridge.isAlive) fail("DESTROYED", "the client is destroyed");
  }

  /** For what is a mistake after `destroy`. */
  callAlive<T>(work: (core: Core) => T): T {
    this.checkAlive();
    return this.bridge.call(work) as T;
  }

  destroy(): void {
    this.events.clear();
    this.handlers.clear();
    this.bridge.destroy();
    this.decoded.keepNewest(0);
  }

  crashed(error: TickwireError): void {
    this.#onCrash();
    for (const ticket of this.#outcomes.keys()) this.settle(ticket, error);
    if (!this.events.emit("close", { code: 1006, reason: "", error, unsent: NaN })) log("error", error);
    this.destroy();
  }

  /** Has `ask` give Rust a ticket, through which `outcome` is called once. */
  expect(outcome: Outcome, ask: (core: Core, ticket: number) => void): number {
    const ticket = uniqueId();
    this.#outcomes.set(ticket, outcome);
    try {
      this.callAlive((core) => ask(core, ticket));
    } catch (error) {
      this.settle(ticket, error as TickwireError);
    }
    return ticket;
  }

  /** What the game sends, as it goes to Rust. */
  encode(target: Target, value: unknown, seq?: number): WirePacket {
    const cmd = cmdOf(target);
    const writer = writeBody(this.format, target, value);
    if (this.format.kind === "codec") return this.#codec.encode({ cmd, seq, body: writer ? writer.toBytes() : value });
    return { cmd, body: writer ? writer.written() : encodeBody(this.format, value) };
  }

  /** The same for a packet that any tap must see. */
  encodeTapped(target: Target, value: unknown, seq?: number): WirePacket {
    const packet = this.encode(target, value, seq);
    if (this.taps === 0) return packet;
    const body = new Uint8Array(packet.body);
    const type = isMessageType(target) ? target : undefined;
    this.#tap({ direction: "out", cmd: packet.cmd, body: body.slice(), type }, value);
    return { ...packet, body };
  }

  /** What a handler or a request gets for a received packet. */
  payloadOf(reader: Reader, type: MessageType<unknown> | undefined): unknown {
    const { format } = this;
    if (format.kind !== "codec")
      return type ? type.read(reader) : format.kind === "binary" ? reader : decodeBody(format, reader);
    const body = this.decoded.of(reader).open();
    if (!type) return body;
    if (body instanceof Reader) return type.read(body);
    const bytes = asBytes(body) ?? fail("BAD_MESSAGE", `${type.name} needs a Reader or bytes as its body`, reader.cmd);
    return type.read(readerOver(bytes, format, reader.cmd));
  }

  addRoute(route: Route): void {
    const { handler, type } = route;
    if (type) checkType(this.format, type);
    const decoding = (reader: Reader): unknown => {
      let payload;
      try {
        payload = this.payloadOf(reader, type);
      } catch (error) {
        // A body that is not of the format is the server's fault, and one that does not fit its type the handler's.
        if (type) throw error;
        this.warn(error as TickwireError, true);
        return;
      }
      return handler(payload);
    };
    const typed = type && ((reader: Reader): unknown => handler(type.read(reader)));
    this.handlers.add(route, this.format, this.format.kind === "binary" ? (typed ?? handler) : decoding);
    this.extension.onRoute?.({ cmd: route.cmd, replay: (body) => this.handlers.call(route, body) });
  }

  // What follows is called by Rust, and described in `Host`.

  enter(work: () => void): void {
    this.bridge.enter(() => work());
  }

  copyMessage(to: number): void {
    this.bridge.copyMessage(to);
  }

  deliver(calls: number, count: number, bytes: number, inMessage: boolean, headers?: Header[]): number {
    return this.handlers.deliver(calls, count, bytes, inMessage ? this.bridge.message : undefined, headers);
  }

  interrupt(): void {
    this.handlers.interrupted = true;
  }

  emit<Name extends keyof ClientEvents>(event: Name, value: ClientEvents[Name]): void {
    this.events.emit(event, value as never);
  }

  warn(warning: TickwireError, mayListen: boolean): void {
    if (!(mayListen && this.events.emit("warning", warning)))
      log("warn", `tickwire: ${warning.code}: ${warning.message}`);
  }

  settle(ticket: number, error: TickwireError | undefined, reply?: ReceivedPacket): void {
    const outcome = this.#outcomes.get(ticket);
    this.#outcomes.delete(ticket);
    outcome?.(error, reply && readerOver(reply.body, this.format, reply.cmd, reply.header));
  }

  tap({ cmd, body, header }: ReceivedPacket, handler: number): void {
    const route = this.handlers.get(handler);
    const receiver = (route?.self as { name?: string } | undefined)?.name;
    const value = this.format.kind === "codec" && this.decoded.of(readerOver(body, this.format, cmd, header)).open();
    this.#tap({ direction: "in", cmd, body, type: route?.type, receiver }, value);
  }

  findUrl(attempt: number): void {
    this.hooks.findUrl(attempt);
  }

  makeSocket(url: string, protocols: string[]): unknown {
    return this.hooks.run("socket", url, protocols);
  }

  startSession(attempt: number): void {
    (this.#session ??= new Session(this)).start(attempt);
  }

  endSession(): void {
    this.#session?.end();
    this.#session = undefined;
  }

  shouldReconnect(info: Parameters<Hooks["shouldReconnect"]>[0]): boolean {
    return this.hooks.shouldReconnect(info);
  }

  compose(isGoodbye: boolean): WirePacket | undefined {
    return this.hooks.compose(isGoodbye);
  }

  transform(isOutgoing: boolean, packet: ReceivedPacket): WirePacket {
    return applyTransform(this.session.transform, isOutgoing, packet);
  }

  split(bytes: Uint8Array): number {
    return this.#codec.split(bytes);
  }

  decode(frame: Uint8Array, isText: boolean): DecodedHead[] {
    return this.#codec.decode(frame, isText, this.decoded);
  }

  cipher(isOutgoing: boolean, bytes: Uint8Array): Uint8Array {
    return this.#codec.cipher(isOutgoing, bytes);
  }

  get #codec(): CodecRunner {
    return this.session.codec as CodecRunner;
  }

  #tap(packet: Omit<TappedPacket, "reader">, value: unknown): void {
    const reader = (): Reader => readerOver(packet.body, this.format, packet.cmd);
    this.events.emit("packet", { ...packet, ...(this.format.kind === "codec" && { value }), reader });
  }
}
