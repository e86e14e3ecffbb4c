// Bursts of packets from Chromium to each contender's echo room, each burst sent when the last is back.
import type { Lab } from "../lab/lab.ts";
import { type Lap, race } from "../lab/race.ts";
import { type Figure, fixed, type Report } from "../lab/report.ts";
import { lowest, percentile } from "../lab/statistics.ts";
import { clients } from "../peers/clients.ts";
import { servers } from "../peers/servers.ts";

const CMD = 700;
const BODY_BYTES = 16;
const BURST = 64;
const PACKETS_PER_PASS = 32 * BURST;
/** The batching contenders repeat the pass, so that every contender's lap is long enough to time. */
const BATCHED_PASSES = 16;

const OURS = "tickwire, resume";
const PEERS = [
  { label: "Socket.IO", server: servers.socketIo, client: "socketIo", batched: false },
  { label: "Colyseus", server: servers.colyseus, client: "colyseus", batched: false },
  { label: "ws", server: servers.ws, client: "raw", batched: false },
  { label: "Socket.IO, batched by hand", server: servers.socketIo, client: "socketIo", batched: true },
  { label: "Colyseus, batched by hand", server: servers.colyseus, client: "colyseus", batched: true },
  { label: "ws, batched by hand", server: servers.ws, client: "raw", batched: true },
] as const;

/** The floats of packet `n`. They are exact in 32 bits. */
const [x, y, z] = [(n: number) => n / 4, (n: number) => -n / 8, (n: number) => (n % 97) / 2];

/** The game, the same for every contender: it checks what comes back, and then sends the next burst. */
class Game {
  #received = 0;
  #intact = 0;
  #burstIsBack: (() => void) | undefined;

  receive(id: number, a: number, b: number, c: number): void {
    const n = this.#received++ % PACKETS_PER_PASS;
    if (id === n && a === x(n) && b === y(n) && c === z(n)) this.#intact++;
    if (this.#received % BURST === 0) this.#burstIsBack?.();
  }

  /** The time and the intact packets of one pass, averaged over `passes`, and the round trip of each burst. */
  async lap(passes: number, sendBurst: (first: number) => void): Promise<Lap> {
    this.#intact = 0;
    const splits: number[] = [];
    const start = performance.now();
    for (let sent = 0; sent < passes * PACKETS_PER_PASS; sent += BURST) {
      const sentAt = performance.now();
      await new Promise<void>((resolve) => {
        this.#burstIsBack = resolve;
        sendBurst(sent % PACKETS_PER_PASS);
      });
      splits.push(performance.now() - sentAt);
    }
    return { millis: (performance.now() - start) / passes, checksum: this.#intact / passes, splits };
  }
}

/** A peer sends each packet, or each burst, from one reused buffer, and reads in place. */
export async function peer({ url, client, batched }: { url: string; client: keyof typeof clients; batched: boolean }) {
  const game = new Game();
  const onBody = (body: DataView) => {
    for (let at = 0; at < body.byteLength; at += BODY_BYTES) {
      game.receive(body.getInt32(at), body.getFloat32(at + 4), body.getFloat32(at + 8), body.getFloat32(at + 12));
    }
  };
  const player = await clients[client]({ url, kind: "echo", name: "main", onBody });

  const packetsPerMessage = batched ? BURST : 1;
  const message = new DataView(new ArrayBuffer(packetsPerMessage * BODY_BYTES));
  const sendBurst = (first: number) => {
    for (let n = first; n < first + BURST; n++) {
      const at = (n % packetsPerMessage) * BODY_BYTES;
      message.setInt32(at, n);
      message.setFloat32(at + 4, x(n));
      message.setFloat32(at + 8, y(n));
      message.setFloat32(at + 12, z(n));
      if (at + BODY_BYTES === message.byteLength) player.send(message.buffer);
    }
  };
  return () => game.lap(batched ? BATCHED_PASSES : 1, sendBurst);
}

/** The built package: a `send` for each packet, and a handler call for each. */
export async function tickwire(url: string) {
  const { init, Client } = await import("tickwire");
  await init();
  const game = new Game();
  const client = new Client({ url: `${url}/rooms/echo/main`, resume: true });
  client.handle(CMD, (r) => game.receive(r.readInt(), r.readFloat(), r.readFloat(), r.readFloat()));
  await client.connect();

  const sendBurst = (first: number) => {
    for (let n = first; n < first + BURST; n++) {
      const accepted = client.send(CMD, (w) => w.writeInt(n).writeFloat(x(n)).writeFloat(y(n)).writeFloat(z(n)));
      if (!accepted) throw new Error(`packet ${n} was refused`);
    }
  };
  return () => game.lap(BATCHED_PASSES, sendBurst);
}

/** Races them all, and scores tickwire's packets a second against the best peer of each sort. */
export default async function echo(lab: Lab): Promise<Report> {
  const contenders = { [OURS]: await lab.start(tickwire, (await lab.serve(servers.tickwireEcho)).url) };
  const peers: Record<string, () => Promise<Lap>> = {};
  for (const { label, server, ...how } of PEERS) {
    peers[label] = await lab.start(peer, { url: (await lab.serve(server)).url, ...how });
  }
  const times = await race({ ...contenders, ...peers }, PACKETS_PER_PASS);

  const rate = (millis: number) => (PACKETS_PER_PASS * 1000) / millis;
  const rows = Object.entries(times).map(([label, timing]) => ({ label, ...timing }));
  const against = (sort: string, belongs: (peer: (typeof PEERS)[number]) => boolean, atLeast?: number): Figure => {
    const rivals = rows.filter(({ label }) => PEERS.some((p) => p.label === label && belongs(p)));
    const best = lowest(rivals, (row) => row.median);
    return {
      label: `rate over the best ${sort}'s`,
      measured: `against ${best.label}`,
      score: { value: best.median / times[OURS].median, unit: "×", atLeast },
    };
  };
  return {
    table: rows.map(({ label, median, quartiles, splits }) => ({
      contender: label,
      "packets a second": fixed(rate(median)),
      quartiles: `${fixed(rate(quartiles[1]))} to ${fixed(rate(quartiles[0]))}`,
      "tickwire's ratio": fixed(median / times[OURS].median, 2),
      "burst p50, ms": fixed(percentile(splits, 50), 2),
      "burst p99, ms": fixed(percentile(splits, 99), 2),
    })),
    figures: [
      against("unbatched peer", (p) => !p.batched, 10),
      against("hand-batched peer", (p) => p.batched, 0.85),
      against("hand-batched framework", (p) => p.batched && p.client !== "raw"),
    ],
    charts: [
      {
        title: "Echo from Chromium",
        caption: "packets a second, in bursts of 64; more is better",
        decimals: 0,
        bars: rows.map(({ label, median }) => ({ label, value: rate(median) })),
      },
    ],
  };
}
