// Echo and relay rooms on Colyseus, with no state to synchronize.
import { createServer } from "node:http";
import { type Client, Room, Server } from "@colyseus/core";
import { WebSocketTransport } from "@colyseus/ws-transport";
import { announce } from "./announce.ts";

const TYPE = 1;
const GRACE_SECONDS = 30;

class Echo extends Room {
  override onCreate(): void {
    this.patchRate = null;
    this.onMessageBytes(TYPE, (client: Client, body: Uint8Array) => client.sendBytes(TYPE, body));
  }
}

class Relay extends Room {
  override onCreate(): void {
    this.patchRate = null;
    const relay = (client: Client, body: Uint8Array) => this.broadcastBytes(TYPE, body, { except: client });
    this.onMessageBytes(TYPE, relay);
    this.onMessage(TYPE, relay);
    this.onMessage("add", (_: Client, { a, b }: { a: number; b: number }) => ({ sum: a + b }));
  }

  override onDrop(client: Client): void {
    void this.allowReconnection(client, GRACE_SECONDS);
  }
}

const http = createServer();
// It pings as seldom as the other servers, and takes the largest message that a scenario sends.
const transport = new WebSocketTransport({ server: http, pingInterval: 20_000, maxPayload: 1 << 16 });
const server = new Server({ transport, greet: false, gracefullyShutdown: false });
server.define("echo", Echo).filterBy(["label"]);
server.define("relay", Relay).filterBy(["label"]);
await server.listen(0, "127.0.0.1");
announce(http);
