// What it costs to send a packet of an int and three floats, from the game's call to the socket, in batches of 64.
import type { Client } from "tickwire";
import { FakeSocket } from "../lab/fake-socket.ts";
import type { Lab } from "../lab/lab.ts";
import { race } from "../lab/race.ts";
import { perPacket, type Report } from "../lab/report.ts";

const CMD = 700;
const PACKET_BYTES = 20;
const BATCH = 64;
const PACKETS = 2048 * BATCH;

/** Flushes after each batch, and adds up the ints that reach the socket. */
async function laps(sendOne: (client: Client, n: number) => boolean) {
  const { init, Client } = await import("tickwire");
  await init();
  let sum = 0;
  const socket = new FakeSocket();
  socket.send = (message) => {
    const { buffer, byteOffset, length } = message as Uint8Array;
    const view = new DataView(buffer, byteOffset);
    for (let at = 0; at < length; at += PACKET_BYTES) sum += view.getInt32(at + 4);
  };
  const client = new Client({ url: "ws://127.0.0.1/unused", socket: () => socket.dial(), flush: "manual" });
  await client.connect();
  return () => {
    sum = 0;
    const start = performance.now();
    for (let n = 0; n < PACKETS; n++) {
      sendOne(client, n);
      if (n % BATCH === BATCH - 1) client.flush();
    }
    return { millis: performance.now() - start, checksum: sum };
  };
}

/** The baseline. */
export function plain() {
  return laps((client, n) => client.send(CMD, (w) => w.writeInt(n).writeFloat(n).writeFloat(2).writeFloat(3)));
}

/** With a time to live that never runs out. */
export function withTtl() {
  return laps((client, n) =>
    client.send(CMD, (w) => w.writeInt(n).writeFloat(n).writeFloat(2).writeFloat(3), { ttl: 60_000 }),
  );
}

/** Each packet of a batch has a key of its own, so all leave. */
export function withLatest() {
  return laps((client, n) =>
    client.send(CMD, (w) => w.writeInt(n).writeFloat(n).writeFloat(2).writeFloat(3), { latest: n % BATCH }),
  );
}

/** The same bytes from a typed message. */
export async function typed() {
  const { message } = await import("tickwire");
  const Move = message("Move", CMD, { id: "i32", x: "f32", y: "f32", z: "f32" });
  return laps((client, n) => client.send(Move, { id: n, x: n, y: 2, z: 3 }));
}

/** Races each kind of send against the plain one. */
export default async function send(lab: Lab): Promise<Report> {
  const contenders = {
    plain: await lab.start(plain),
    "with ttl": await lab.start(withTtl),
    "with latest": await lab.start(withLatest),
    typed: await lab.start(typed),
  };
  const times = await race(contenders, (PACKETS * (PACKETS - 1)) / 2);
  return {
    figures: Object.entries(times).map(([label, timing]) => ({
      label,
      ...perPacket(timing, times.plain, PACKETS, label === "plain" ? undefined : 1.75),
    })),
  };
}
