import type { CodecOptions, Link } from "../client/options.ts";
import { ACKNOWLEDGE, HEARTBEAT, PinusCodec, type Welcome } from "./pinus-codec.ts";
import { HANDSHAKE, resolve, splitOptions, unlessRefused, type PerSession, type PresetOptions } from "./preset.ts";

/** What {@link pinus} takes: the client's options, and these. */
export type PinusOptions = PresetOptions<"heartbeat" | "onConnect"> & {
  /** What the server's `handshake` function reads as `msg.user`. */
  user?: PerSession<object>;
  /** What the server's `checkClient` gets: `"js-websocket"` and `"0.0.1"` by default, as from Pomelo's own client. */
  sys?: {
    /** The kind of client. */
    type?: string;
    /** Its version. */
    version?: string;
  };
  /** Runs after the handshake. `user` is what the server's `handshake` function answered, if anything. */
  // eslint-disable-next-line @typescript-eslint/no-explicit-any -- as `JSON.parse` has it
  onConnect?: (link: Link<"codec">, user: any) => unknown;
};

/** Options for the hybrid connector of a Pinus or Pomelo server. A command is a route; `send` notifies. */
export function pinus(options: PinusOptions): CodecOptions {
  const [own, rest] = splitOptions(
    "pinus",
    options,
    ["user", "sys", "onConnect", "maxPacket"],
    ["format", "heartbeat"],
  );
  const sys = { type: "js-websocket", version: "0.0.1", ...own.sys };
  return Object.assign(rest, {
    // Pinus drops a WebSocket whose message holds two packages. Resume means the gateway, and so TCP.
    maxBatch: rest.maxBatch ?? (rest.resume ? undefined : 1),
    shouldReconnect: rest.shouldReconnect ?? unlessRefused,
    format: () => new PinusCodec(own.maxPacket),
    async onConnect(link: Link<"codec">) {
      const hello = { sys, user: (await resolve(own.user)) ?? {} };
      const welcome = (await link.request(HANDSHAKE, hello, { reply: HANDSHAKE })) as Welcome;
      link.send(ACKNOWLEDGE);
      const interval = 1000 * (welcome.sys?.heartbeat ?? 0);
      link.setHeartbeat(interval > 0 ? { cmd: HEARTBEAT, interval, timeout: 3 * interval } : null);
      await own.onConnect?.(link, welcome.user);
    },
  });
}
