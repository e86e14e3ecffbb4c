// How to start each contender's server. All of them listen on a free loopback port.
import type { Program } from "../lab/server-process.ts";

const LISTEN = ["--listen", "127.0.0.1:0"];
const ADMIN = ["--admin", "127.0.0.1:0"];

/** The same as the default of tickwire's `--broadcast-window`. */
const GATHERING_MS = 15;

/** The peers have rooms of both kinds. */
export const servers = {
  ws: ["bench/peers/ws-server.ts"],
  wsGathering: ["bench/peers/ws-server.ts", String(GATHERING_MS)],
  colyseus: ["bench/peers/colyseus-server.ts"],
  socketIo: ["bench/peers/socket-io-server.ts"],
  socketIoRecovering: ["bench/peers/socket-io-server.ts", "recovery"],
  tickwireRooms: ["bench/peers/rooms-server.ts"],
  tickwireEcho: ["target/release/examples/echo", ...LISTEN],
  tickwireRelay: ["target/release/tickwire-server", "serve", "--log", "error", ...LISTEN, ...ADMIN],
} as const satisfies Record<string, Program>;
