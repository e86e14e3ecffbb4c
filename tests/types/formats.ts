// Compiles only if codecs and presets have the types that the manual shows.
import { Client, Receiver, Writer, type Codec, type Reader } from "tickwire";
import { jsonRpc, pinus, socketIo } from "tickwire/formats";

const url = "ws://127.0.0.1:0";

export const clients: Client<"codec">[] = [
  new Client(jsonRpc({ url, delimiter: "\n", resume: true, heartbeat: { cmd: "ping" } })),
  new Client(pinus({ url, user: () => ({ token: "t" }), onConnect: (link) => link.request("a.b.enter", {}) })),
  new Client(socketIo({ url: () => url, auth: { token: "t" }, onConnect: (link, { id }) => link.send("id", [id]) })),
  Client.shared(socketIo({ url })),
];

clients[0]?.addReceiver(new Receiver<"codec">().handle("chat", ([text]: [string]) => text.length));

// @ts-expect-error -- the server decides the heartbeat
pinus({ url, heartbeat: { cmd: 1 } });
// @ts-expect-error -- Socket.IO does not pass the gateway
socketIo({ url, resume: true });
// @ts-expect-error -- a preset is the format
jsonRpc({ url, format: "json" });

export const text = new Client({
  url,
  format: () => ({
    text: true,
    decode: (frame: string) => ({ cmd: frame.slice(0, 1), body: frame.slice(1) }),
    encode: ({ cmd, body }) => `${cmd}${String(body)}`,
  }),
});

export const binary: Codec = {
  split: (r) => r.readUnsignedShort(),
  decode: (r: Reader) => ({ cmd: r.readUnsignedShort(), body: r }),
  encode: ({ cmd }) => new Writer().writeShort(Number(cmd)),
};
