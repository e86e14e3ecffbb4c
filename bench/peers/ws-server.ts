// Rooms on bare `ws`, at /rooms/KIND/NAME. Usage: ws-server.ts [MILLIS], the window for gathering a relay's writes.
import { createServer } from "node:http";
import { type WebSocket, WebSocketServer } from "ws";
import { announce } from "./announce.ts";

const windowMillis = Number(process.argv[2] ?? 0);

/** Sends each message to the other players at once. */
class Relay {
  readonly players = new Set<WebSocket>();

  broadcast(from: WebSocket, body: Buffer): void {
    for (const player of this.players) if (player !== from) player.send(body);
  }
}

/** Sends each player one message for each window, in which every body follows its u16 length. */
class GatheringRelay extends Relay {
  #waiting: { from: WebSocket; packet: Buffer }[] = [];

  override broadcast(from: WebSocket, body: Buffer): void {
    const packet = Buffer.allocUnsafe(2 + body.length);
    body.copy(packet, packet.writeUInt16BE(body.length));
    if (this.#waiting.push({ from, packet }) === 1) setTimeout(() => this.#flush(), windowMillis);
  }

  #flush(): void {
    for (const player of this.players) {
      const packets = this.#waiting.filter(({ from }) => from !== player).map(({ packet }) => packet);
      if (packets.length > 0) player.send(Buffer.concat(packets));
    }
    this.#waiting = [];
  }
}

const relays = new Map<string, Relay>();
const http = createServer().listen(0, "127.0.0.1", () => announce(http));

new WebSocketServer({ server: http, perMessageDeflate: false }).on("connection", (socket, request) => {
  const url = String(request.url);
  if (url.startsWith("/rooms/echo/")) {
    socket.on("message", (body) => socket.send(body));
    return;
  }
  const relay = relays.get(url) ?? (windowMillis > 0 ? new GatheringRelay() : new Relay());
  relays.set(url, relay);
  relay.players.add(socket);
  socket.on("message", (body: Buffer) => relay.broadcast(socket, body));
  socket.on("close", () => relay.players.delete(socket));
});
