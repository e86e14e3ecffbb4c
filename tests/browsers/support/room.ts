// A relay room with a player in Node, who sends back each number that it gets, and players in a page who count.
import { once } from "node:events";
import type { TestContext } from "node:test";
import { WebSocket } from "ws";
import { packet } from "../../support/packets.ts";
import { startRelay } from "../../support/process.ts";

const NUMBER = 1;
const NEWS = { 0xff01: "joined", 0xff02: "left" };

/** Starts a server for the length of the test. Gives a function that opens a room on it. */
export async function startRooms(t: TestContext, flags: string[] = []) {
  const server = await startRelay(["--log", "error", ...flags]);
  t.after(() => server.stop("SIGKILL"));
  return async (name: string) => {
    const url = `${server.wsUrl}/rooms/relay/${name}`;
    /** Who has come and gone. */
    const news: string[] = [];
    const socket = new WebSocket(url).on("error", () => {});
    socket.on("message", (message: Buffer) => {
      for (let at = 0; at < message.length; at += message.readUInt16BE(at)) {
        const cmd = message.readUInt16BE(at + 2);
        // After the header comes the sender's id.
        if (cmd === NUMBER) socket.send(packet(NUMBER, message.subarray(at + 8, at + 12)));
        else if (cmd in NEWS) news.push(NEWS[cmd]);
      }
    });
    await once(socket, "message", { signal: AbortSignal.timeout(10_000) });
    return { url, news };
  };
}

// Globals of the page. The functions below run there.
declare const loading, players;

/** Connects a client, and adds it to `players`. */
export async function join(options) {
  const module = await loading;
  const { init, Client } = globalThis.tickwire ?? module;
  await init();
  const client = new Client(options);
  const player = { client, sent: 0, echoes: [], events: [] };
  (globalThis.players ??= []).push(player);
  client.handle(0xff00, () => {});
  client.handle(1, (r) => {
    r.readUnsignedInt();
    player.echoes.push(r.readInt());
  });
  for (const name of ["open", "reconnecting", "close"]) {
    client.on(name, (info) => player.events.push(`${name} ${info?.error?.code ?? ""}`.trim()));
  }
  await client.connect();
}

/** Has each player send its next `count` numbers. */
export function send(count: number) {
  for (const player of players) {
    for (let i = 0; i < count; i++) player.client.send(1, (w) => w.writeInt(player.sent++));
  }
}

export const look = () => players.map(({ client, echoes, events }) => ({ state: client.state, echoes, events }));
