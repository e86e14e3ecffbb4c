// What shared state costs beside @colyseus/schema: bytes, the server's time and the client's, and how they grow.
import { setTimeout as sleep } from "node:timers/promises";
import type { Lab } from "../lab/lab.ts";
import { type Figure, fixed, type Report } from "../lab/report.ts";
import { COLYSEUS, type Contender, Session, TICKWIRE } from "../lab/state-load.ts";
import { percentile } from "../lab/statistics.ts";
import { MOTIONS, type Workload } from "../peers/world.ts";

const SIZES = {
  A: { things: 100, moving: 1, side: 4096, players: 0 },
  B: { things: 1000, moving: 0.3, side: 4096, players: 0 },
  C: { things: 10_000, moving: 0.1, side: 4096, players: 200 },
};
const TICK_MILLIS = 50;
const WARM_UP_TICKS = 60;
const TICKS = 100;
const SCALE_TICKS = 21;
/** Longer than the largest world's tick. */
const QUIET_MILLIS = 150;

/** For each player, but the server's times, which are for all. */
interface Result {
  firstBytes: number;
  bytes: number;
  bytesWithHeaders: number;
  clientMicros: number;
  cpuMillis: number;
  loopMillis: number;
}

async function measure(lab: Lab, contender: Contender, workload: Workload): Promise<Result> {
  const session = await Session.start(lab, contender, workload);
  const { server, meter, guests } = session;
  const play = async (ticks: number): Promise<void> => {
    for (let i = 0; i < ticks; i++) await Promise.all([sleep(TICK_MILLIS), session.tick()]);
  };
  const firstBytes = meter.bytes / guests.length;
  session.check();
  await play(WARM_UP_TICKS);
  session.check();
  meter.reset();
  const [cpu, loop] = [server.threadSeconds(), server.mainThreadSeconds()];
  await play(TICKS);
  const updates = TICKS * guests.length;
  const result = {
    firstBytes,
    bytes: meter.bytes / updates,
    bytesWithHeaders: meter.bytesWithHeaders / updates,
    clientMicros: (meter.millis * 1000) / updates,
    cpuMillis: ((server.threadSeconds() - cpu) * 1000) / TICKS,
    loopMillis: ((server.mainThreadSeconds() - loop) * 1000) / TICKS,
  };
  session.check();
  await session.stop();
  return result;
}

/** One process cannot play 2,000 clients at 20 Hz, so these stand still while the server works, and it is timed alone. */
async function measureAlone(lab: Lab, scale: number): Promise<{ millis: number; mebibytes: number }> {
  const { things, moving, side, players } = SIZES.C;
  const size = { things: things * scale, moving, side: side * Math.sqrt(scale), players: players * scale };
  const session = await Session.start(lab, TICKWIRE, { motion: "smooth", ...size });
  const times: number[] = [];
  for (let i = 0; i < 2 * SCALE_TICKS; i++) {
    const start = session.server.threadSeconds();
    await session.tick(() => {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, QUIET_MILLIS);
      times.push((session.server.threadSeconds() - start) * 1000);
    });
  }
  session.check();
  const mebibytes = (await session.server.residentKiB()).collected / 1024;
  await session.stop();
  return { millis: percentile(times.slice(SCALE_TICKS), 50), mebibytes };
}

function ratio(label: string, [ours, theirs]: [number, number], unit: string, atMost: number): Figure {
  const measured = `${fixed(ours, 1)} against ${fixed(theirs, 1)} ${unit}`;
  return { label, measured, score: { value: ours / theirs, unit: "×", atMost } };
}

/** Scores the bytes of each workload and motion, the largest one's CPU time, and a world of ten times that. */
export default async function state(lab: Lab): Promise<Report> {
  const [table, figures]: [Record<string, string>[], Figure[]] = [[], []];
  for (const motion of MOTIONS) {
    for (const [name, size] of Object.entries(SIZES)) {
      const workload = { motion, ...size };
      const [ours, theirs] = [await measure(lab, TICKWIRE, workload), await measure(lab, COLYSEUS, workload)];
      const both = (key: keyof Result): [number, number] => [ours[key], theirs[key]];
      const cell = (key: keyof Result, decimals = 0): string =>
        both(key)
          .map((it) => fixed(it, decimals))
          .join(" / ");
      table.push({
        "tickwire / Colyseus": `${name}, ${motion}`,
        "bytes a tick": cell("bytes"),
        "with headers": cell("bytesWithHeaders"),
        "first state, bytes": cell("firstBytes"),
        "client, µs a tick": cell("clientMicros"),
        "server, ms a tick": cell("cpuMillis", 1),
      });
      const target = motion !== "smooth" ? 0.5 : name === "C" ? 0.3 : 1 / 6;
      figures.push(ratio(`${name}, ${motion}: bytes a tick`, both("bytes"), "bytes", target));
      if (name !== "C" || motion !== "smooth") continue;
      figures.push(ratio("C, smooth: CPU a tick", both("cpuMillis"), "ms", 1 / 3));
      figures.push(ratio("C, smooth: on the event loop", both("loopMillis"), "ms", 1 / 6));
    }
  }
  const [small, large] = [await measureAlone(lab, 1), await measureAlone(lab, 10)];
  figures.push(ratio("ten times C, over C: CPU a tick", [large.millis, small.millis], "ms", 12));
  figures.push(ratio("ten times C, over C: memory", [large.mebibytes, small.mebibytes], "MiB", 12));
  return { table, figures };
}
