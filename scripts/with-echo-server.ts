// Runs a command with TICKWIRE_ECHO_URL naming a WebSocket server that sends each message back unchanged.
import { spawn } from "node:child_process";
import { once } from "node:events";
import type { AddressInfo } from "node:net";
import { WebSocketServer } from "ws";

const [command, ...args] = process.argv.slice(2);
if (command === undefined) throw new Error("usage: node scripts/with-echo-server.ts COMMAND [ARGUMENT]...");

const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
server.on("connection", (socket) => {
  socket.on("message", (data, binary) => socket.send(data, { binary }));
  socket.on("error", (error) => console.error(`echo server: ${error.message}`));
});
await once(server, "listening");

const { port } = server.address() as AddressInfo;
const env = { ...process.env, TICKWIRE_ECHO_URL: `ws://127.0.0.1:${port}` };
const [code] = (await once(spawn(command, args, { env, stdio: "inherit" }), "exit")) as [number | null];
process.exit(code ?? 1);
