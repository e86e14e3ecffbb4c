// What batching gains on a real socket: bursts of packets to an echo server, each burst sent when the last is back.
import type { Lab } from "../lab/lab.ts";
import { type Lap, race, type Timing } from "../lab/race.ts";
import type { Figure } from "../lab/report.ts";

const CMD = 700;
const PACKET_BYTES = 20;
const BURST = 64;
const PACKETS_PER_PASS = 32 * BURST;
/** The batching contenders repeat the pass, so that every contender's lap is long enough to time. */
const BATCHED_PASSES = 16;

/** The floats of packet `n`. They are exact in 32 bits, so that sums do not depend on rounding. */
const [x, y, z] = [(n: number) => n / 4, (n: number) => -n / 8, (n: number) => (n % 97) / 2];

/** The game, the same for every contender: it adds up what comes back, and then sends the next burst. */
class Game {
  #sum = 0;
  #awaited = 0;
  #burstIsBack: (() => void) | undefined;

  receive(id: number, x: number, y: number, z: number): void {
    this.#sum += id + x + y + z;
    if (--this.#awaited === 0) this.#burstIsBack?.();
  }

  /** The time and the sum of one pass, averaged over `passes`. */
  async lap(passes: number, sendBurst: (first: number) => void): Promise<Lap> {
    this.#sum = 0;
    const start = performance.now();
    for (let sent = 0; sent < passes * PACKETS_PER_PASS; sent += BURST) {
      this.#awaited = BURST;
      await new Promise<void>((resolve) => {
        this.#burstIsBack = resolve;
        sendBurst(sent % PACKETS_PER_PASS);
      });
    }
    return { millis: (performance.now() - start) / passes, checksum: this.#sum / passes };
  }
}

/** A bare WebSocket. It writes into one reused buffer and reads in place, so it allocates nothing for a packet. */
async function rawSocket(packetsPerMessage: number, passes: number) {
  const game = new Game();
  const socket = new WebSocket("/echo");
  socket.binaryType = "arraybuffer";
  socket.onmessage = ({ data }: MessageEvent<ArrayBuffer>) => {
    const view = new DataView(data);
    for (let at = 0; at < data.byteLength; at += view.getUint16(at)) {
      if (view.getUint16(at + 2) !== CMD) throw new Error("an unknown command came back");
      game.receive(view.getInt32(at + 4), view.getFloat32(at + 8), view.getFloat32(at + 12), view.getFloat32(at + 16));
    }
  };
  await new Promise((resolve) => (socket.onopen = resolve));

  const message = new DataView(new ArrayBuffer(packetsPerMessage * PACKET_BYTES));
  const sendBurst = (first: number) => {
    for (let n = first; n < first + BURST; n++) {
      const at = (n % packetsPerMessage) * PACKET_BYTES;
      message.setUint16(at, PACKET_BYTES);
      message.setUint16(at + 2, CMD);
      message.setInt32(at + 4, n);
      message.setFloat32(at + 8, x(n));
      message.setFloat32(at + 12, y(n));
      message.setFloat32(at + 16, z(n));
      if (at + PACKET_BYTES === message.byteLength) socket.send(message.buffer);
    }
  };
  return () => game.lap(passes, sendBurst);
}

/** One WebSocket message for each packet. */
export function rawUnbatched() {
  return rawSocket(1, 1);
}

/** One WebSocket message for each burst, packed by hand. */
export function rawBatched() {
  return rawSocket(BURST, BATCHED_PASSES);
}

/** The built package: a `send` for each packet, and a handler call for each. */
export async function microtaskFlush() {
  const { init, Client } = await import("tickwire");
  await init();
  const game = new Game();
  const client = new Client({ url: `ws://${location.host}/echo`, flush: "microtask" });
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

/** Races the three, and scores tickwire's packets a second against each raw contender's. */
export default async function echo(lab: Lab): Promise<Figure[]> {
  let checksum = 0;
  for (let n = 0; n < PACKETS_PER_PASS; n++) checksum += n + x(n) + y(n) + z(n);
  const contenders = {
    unbatched: await lab.start(rawUnbatched),
    batched: await lab.start(rawBatched),
    tickwire: await lab.start(microtaskFlush),
  };
  const { unbatched, batched, tickwire } = await race(contenders, checksum);

  const rate = (millis: number) => Math.round((PACKETS_PER_PASS * 1000) / millis).toLocaleString("en");
  const figure = (label: string, { median, quartiles }: Timing, atLeast?: number): Figure => ({
    label,
    measured: `${rate(median)} packets a second (quartiles ${quartiles.toReversed().map(rate).join(" to ")})`,
    score: atLeast === undefined ? undefined : { value: median / tickwire.median, unit: "×", atLeast },
  });
  return [
    figure('tickwire, flush: "microtask"', tickwire),
    figure("against raw, a message for each packet", unbatched, 10),
    figure("against raw, batched by hand", batched, 0.85),
  ];
}
