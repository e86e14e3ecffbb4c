import { once } from "node:events";
import { type AddressInfo, createServer, type Server } from "node:net";
import type { TestContext } from "node:test";
import { type WebSocket, WebSocketServer } from "ws";

const urlOf = (server: Server | WebSocketServer) => `ws://127.0.0.1:${(server.address() as AddressInfo).port}`;

/** Serves WebSockets on a free loopback port until the test ends. Returns the address. */
export async function serveSockets(t: TestContext, onConnection: (socket: WebSocket) => void): Promise<string> {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 }).on("connection", onConnection);
  t.after(() => {
    for (const socket of server.clients) socket.terminate();
    server.close();
  });
  await once(server, "listening");
  return urlOf(server);
}

/** Sends every message back. */
export const serveEcho = (t: TestContext) =>
  serveSockets(t, (socket) => socket.on("message", (data) => socket.send(data)));

/** Accepts TCP and never answers the handshake. `hungUp` resolves when a client gives up. */
export async function serveSilence(t: TestContext) {
  const { promise: hungUp, resolve } = Promise.withResolvers();
  const server = createServer((socket) => {
    socket.on("error", resolve).on("close", resolve);
    socket.resume();
    t.after(() => socket.destroy());
  });
  t.after(() => server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");
  return { url: urlOf(server), hungUp };
}

/** The address of a port that was ours a moment ago, and now refuses. */
export async function refusedUrl(): Promise<string> {
  const server = createServer();
  await once(server.listen(0, "127.0.0.1"), "listening");
  const url = urlOf(server);
  await once(server.close(), "close");
  return url;
}
