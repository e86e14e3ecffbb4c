// What resume costs on a long link: a stream of packets through the gateway to an echo server, as fast as it will go.
import type { Lab } from "../lab/lab.ts";
import { type Lap, race, type Timing } from "../lab/race.ts";
import type { Figure, Report } from "../lab/report.ts";

const ROUND_TRIP_MS = 50;
const CMD = 700;
const HEADER_BYTES = 4;
const BURST = 64;
/** The sender pauses while this much waits in the outbox, and never for an answer. */
const OUTBOX_BYTES = 256 << 10;

interface Load {
  packetBytes: number;
  packets: number;
}

/** A game's updates, where packets cost, and a transfer, where bytes do. */
const LOADS: Load[] = [
  { packetBytes: 20, packets: 2048 * BURST },
  { packetBytes: 1024, packets: 128 * BURST },
];

/** Sends a burst in each task. The checksum counts the packets that came back in their place. */
export async function stream({ url, resume, packetBytes, packets }: Load & { url: string; resume: boolean }) {
  const { init, Client } = await import("tickwire");
  await init();
  const client = new Client({ url, resume, flush: "microtask" });
  let [received, inPlace] = [0, 0];
  let allAreBack: (() => void) | undefined;
  client.handle(CMD, (r) => {
    if (r.readInt() === received++) inPlace++;
    if (received === packets) allAreBack?.();
  });
  await client.connect();

  // Unlike a timer, a message starts the next task with no minimum delay.
  const { port1, port2 } = new MessageChannel();
  const nextTask = () =>
    new Promise((resolve) => {
      port1.onmessage = resolve;
      port2.postMessage(null);
    });
  const body = new DataView(new ArrayBuffer(packetBytes - HEADER_BYTES));

  return async (): Promise<Lap> => {
    received = inPlace = 0;
    const back = new Promise<void>((resolve) => (allAreBack = resolve));
    const start = performance.now();
    for (let n = 0; n < packets;) {
      body.setInt32(0, n);
      if (!client.send(CMD, body)) throw new Error(`packet ${n} was refused`);
      if (++n % BURST !== 0) continue;
      await nextTask();
      while (client.stats.outbox.bytes > OUTBOX_BYTES) await new Promise((resolve) => setTimeout(resolve, 1));
    }
    await back;
    return { millis: performance.now() - start, checksum: inPlace };
  };
}

async function compare(lab: Lab, url: string, load: Load): Promise<Figure[]> {
  const contenders = {
    plain: await lab.start(stream, { ...load, url, resume: false }),
    resuming: await lab.start(stream, { ...load, url, resume: true }),
  };
  const { plain, resuming } = await race(contenders, load.packets);
  const rate = (millis: number) => Math.round((load.packets * 1000) / millis).toLocaleString("en");
  const figure = (kind: string, { median, quartiles }: Timing): Figure => ({
    label: `${load.packetBytes}-byte packets, ${kind}`,
    measured: `${rate(median)} packets a second (quartiles ${quartiles.toReversed().map(rate).join(" to ")})`,
  });
  const score = { value: plain.median / resuming.median, unit: "×", atLeast: 0.9 };
  return [figure("plain", plain), { ...figure("resume", resuming), score }];
}

/** Races a plain and a resuming client with the same batching, under each load. */
export default async function resume(lab: Lab): Promise<Report> {
  // This file is also bundled for the browser, and a computed address keeps Node's modules out of that.
  const address = new URL("../lab/distant-echo.ts", import.meta.url).href;
  const { startDistantEcho } = (await import(address)) as typeof import("../lab/distant-echo.ts");
  const { url, stop } = await startDistantEcho(ROUND_TRIP_MS);
  try {
    const figures = [];
    for (const load of LOADS) figures.push(...(await compare(lab, url, load)));
    return { figures };
  } finally {
    await stop();
  }
}
