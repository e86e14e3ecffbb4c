// Compiles only while the connection's options and hooks follow the client's format.
import { Client, message, type Reader } from "tickwire";

const url = () => Promise.resolve("ws://127.0.0.1:0");
const Ping = message("Ping", 9, { at: "f64" });

const client = new Client({
  url,
  heartbeat: { cmd: Ping, body: { at: 0 }, reply: Ping, timeout: 6000 },
  goodbye: { cmd: 99, body: (w) => w.writeUTF("bye") },
  reconnect: { attempts: 3 },
  shouldReconnect: ({ error, attempt }) => error?.code !== "TOO_SLOW" && attempt < 9,
  onConnect: async (link) => (await link.request(1, (w) => w.writeUTF("ada"))) satisfies Reader,
});
client.setHeartbeat({ interval: 500 });
client.on("reconnecting", ({ delay }) => delay satisfies number);
client.pump({ maxMillis: 4 }) satisfies number;
client.send(1, undefined, { latest: "move", ttl: 100 });
// @ts-expect-error -- a request takes no mark
void client.request(1, undefined, { ttl: 100 });
// @ts-expect-error -- the answer is needed at once
void new Client({ url, shouldReconnect: () => Promise.resolve(true) });

void new Client({
  url,
  format: "json",
  heartbeat: { cmd: "ping", body: { a: 1 } },
  onConnect: (link) => link.send("login", { name: "ada" }),
});
