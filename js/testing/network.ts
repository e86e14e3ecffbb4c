import type { SocketLike } from "../client/options.ts";
import type { Timing } from "../codec/timing.ts";
import { toBase64, type Commands } from "../server/commands.ts";
import { fromBase64, type SocketEvent } from "../server/events.ts";

const [CONNECTING, OPEN, CLOSED] = [0, 1, 3];
const NORMAL = 1000;
const ABNORMAL = 1006;

/**
 * The sockets between a test's clients and its server. crates/server/src/host/pipe.rs has their other ends.
 * @internal
 */
export class Network {
  readonly sockets = new Map<number, Socket>();
  /** Of the server that is running. */
  readonly commands: () => Commands;
  readonly timing: Timing;
  /** One way. */
  readonly latency: number;
  isListening = true;
  #lastId = 0;

  constructor(commands: () => Commands, timing: Timing, latency: number) {
    this.commands = commands;
    this.timing = timing;
    this.latency = latency;
  }

  open(kind: string, protocol: string | undefined): Socket {
    const socket = new Socket(this, ++this.#lastId, kind, protocol);
    this.sockets.set(this.#lastId, socket);
    return socket;
  }

  handle(event: SocketEvent): void {
    this.sockets.get(event.socket)?.handle(event);
  }
}

/** @internal */
export class Socket implements SocketLike {
  readyState = CONNECTING;
  readonly bufferedAmount = 0;
  readonly protocol: string | undefined;
  onopen: (() => void) | undefined;
  onmessage: ((event: { data: Uint8Array }) => void) | undefined;
  onclose: ((event: { code: number; reason: string }) => void) | undefined;
  readonly #network: Network;
  readonly #id: number;
  #isCut = false;

  constructor(network: Network, id: number, kind: string, protocol: string | undefined) {
    this.#network = network;
    this.#id = id;
    this.protocol = protocol;
    this.#cross(() => {
      if (!network.isListening) return this.cut();
      network.commands().add({ server: { dial: { socket: id, kind } } });
      this.#cross(() => {
        if (this.readyState !== CONNECTING) return;
        this.readyState = OPEN;
        this.onopen?.();
      });
    });
  }

  send(bytes: Uint8Array | string): void {
    const data = toBase64(bytes as Uint8Array);
    this.#cross(() => this.#network.commands().add({ server: { send: { socket: this.#id, data } } }));
  }

  close(code = NORMAL): void {
    this.readyState = CLOSED;
    this.#cross(() => this.#hangUp(code));
  }

  /** Loses what is on its way. Both ends notice at once. */
  cut(): void {
    this.#isCut = true;
    this.#hangUp(undefined);
    const { timing } = this.#network;
    timing.at(timing.now(), () => this.#closed(ABNORMAL, ""));
  }

  handle(event: SocketEvent): void {
    if (event.type === "socketData") return this.#cross(() => this.onmessage?.({ data: fromBase64(event.data) }));
    this.#cross(() => {
      this.#cross(() => this.#hangUp(event.code));
      this.#closed(event.code, event.reason);
    });
  }

  #closed(code: number, reason: string): void {
    this.readyState = CLOSED;
    this.onclose?.({ code, reason });
  }

  #hangUp(code: number | undefined): void {
    const { sockets, commands } = this.#network;
    if (sockets.delete(this.#id)) commands().add({ server: { hangUp: { socket: this.#id, code } } });
  }

  #cross(arrive: () => void): void {
    const { timing, latency } = this.#network;
    timing.at(timing.now() + latency, () => this.#isCut || arrive());
  }
}
