import { Client, type ClientOptions, type CloseInfo, init, type TickwireError } from "tickwire";
import type { TestContext } from "node:test";
import { hex } from "./packets.ts";

await init();

/** A WebSocket whose far end is the test. */
export class FakeSocket {
  binaryType = "blob";
  readyState = 0;
  onopen?: (event: object) => void;
  onmessage?: (event: object) => void;
  onclose?: (event: object) => void;
  onerror?: (event: object) => void;
  /** The messages that the client sent, as hex. */
  sent: string[] = [];
  /** The arguments of each call of `close`. */
  closes: unknown[][] = [];

  send(data: Uint8Array | string) {
    if (this.readyState !== 1) throw new Error("sent on a socket that is not open");
    this.sent.push(typeof data === "string" ? data : hex(data));
  }

  close(...args: unknown[]) {
    this.readyState = 2;
    this.closes.push(args);
  }

  open() {
    this.readyState = 1;
    this.onopen?.({});
  }

  /** Delivers the parts as one message. */
  receive(...parts: Uint8Array[]) {
    this.onmessage?.({ data: new Uint8Array(Buffer.concat(parts)).buffer });
  }

  /** Delivers a text message. */
  receiveText(data: string) {
    this.onmessage?.({ data });
  }

  end(code: number, reason = "") {
    this.readyState = 3;
    this.onclose?.({ code, reason, wasClean: code !== 1006 });
  }

  /** Whether the client still listens. `onerror` is left out: an abandoned handshake keeps an empty one. */
  get attached() {
    return [this.onopen, this.onmessage, this.onclose].some(Boolean);
  }
}

/** A closed client on fake sockets, with its events recorded. It is destroyed when the test ends. */
export function closedClient(t: TestContext, options: Partial<ClientOptions> = {}) {
  const sockets: FakeSocket[] = [];
  const socket = () => sockets[sockets.push(new FakeSocket()) - 1];
  const client = new Client({ url: "ws://127.0.0.1:0", socket, ...options });
  t.after(() => client.destroy());
  const warnings: string[] = [];
  const errors: TickwireError[] = [];
  const closes: CloseInfo[] = [];
  client.on("warning", (warning) => warnings.push(warning.code));
  client.on("error", (error) => errors.push(error));
  client.on("close", (info) => closes.push(info));
  return { client, sockets, warnings, errors, closes };
}

/** The same, connected. */
export async function openClient(t: TestContext, options: Partial<ClientOptions> = {}) {
  const rig = closedClient(t, options);
  const connected = rig.client.connect();
  const [socket] = rig.sockets;
  socket.open();
  await connected;
  return { ...rig, socket };
}

/** What the handlers of `cmds` get from now on, each passed through `view`. */
export function record(client: Client, cmds: (number | string)[], view = (payload, cmd): unknown => [cmd, payload]) {
  const seen: unknown[] = [];
  for (const cmd of new Set(cmds)) client.handle(cmd, (payload) => void seen.push(view(payload, cmd)));
  return seen;
}
