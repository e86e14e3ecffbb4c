import { once } from "node:events";
import { WebSocket } from "ws";

const [GREETING, ANSWER] = [1, 2];

/** Seats a player in a relay room, who answers each greeting with its text in capitals. Gives the room's address. */
export async function openRoom(wsUrl: string): Promise<string> {
  const url = `${wsUrl}/rooms/relay/install`;
  const socket = new WebSocket(url);
  socket.on("message", (message: Buffer) => {
    for (let at = 0; at < message.length; at += message.readUInt16BE(at)) {
      if (message.readUInt16BE(at + 2) !== GREETING) continue;
      // After the header come the sender's id and the text's length.
      const text = message.toString("utf8", at + 10, at + message.readUInt16BE(at)).toUpperCase();
      socket.send(Buffer.from([0, 6 + text.length, 0, ANSWER, 0, text.length, ...Buffer.from(text)]));
    }
  });
  await once(socket, "message", { signal: AbortSignal.timeout(10_000) });
  return url;
}
