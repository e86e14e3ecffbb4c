// What it costs a server to relay every player's updates to the others in their room, and how long they take.
import type { Lab } from "../lab/lab.ts";
import { type Lane, playRelay, type Round } from "../lab/relay-load.ts";
import { type Figure, fixed, type Report } from "../lab/report.ts";
import type { Program } from "../lab/server-process.ts";
import { lowest } from "../lab/statistics.ts";
import { clients, type Join } from "../peers/clients.ts";
import { servers } from "../peers/servers.ts";

interface Contender {
  label: string;
  server: Program;
  join: Join;
  /** Those that are `judged` must beat the best of the `ordinary` ones. */
  role?: "judged" | "ordinary";
}

const CONTENDERS: Contender[] = [
  { label: "tickwire", server: servers.tickwireRelay, join: clients.tickwire, role: "judged" },
  { label: "tickwire, resume", server: servers.tickwireRelay, join: clients.tickwireResuming, role: "judged" },
  {
    label: "tickwire, no gathering",
    server: [...servers.tickwireRelay, "--broadcast-window", "0"],
    join: clients.tickwire,
  },
  { label: "ws", server: servers.ws, join: clients.raw, role: "ordinary" },
  { label: "Colyseus", server: servers.colyseus, join: clients.colyseus, role: "ordinary" },
  { label: "Socket.IO", server: servers.socketIo, join: clients.socketIo, role: "ordinary" },
  { label: "ws, gathered by hand", server: servers.wsGathering, join: clients.rawGathered },
];

/** The most CPU time that tickwire may take, with resume or without, over the best ordinary broadcast's. */
const MAX_CPU_RATIO = 0.3;
const SMALL_ROOMS = [2, 4];

/** The same players in small rooms, where gathering would save little, so that nothing should wait. */
async function playSmallRooms(judged: Lane[], ws: Lane[]) {
  const table: Record<string, string>[] = [];
  const figures: Figure[] = [];
  for (const seats of SMALL_ROOMS) {
    const rows = await playRelay([...judged, ...ws], seats);
    const baseline = lowest(rows.slice(judged.length), (row) => row.p50);
    for (const { label, cpu, p50, p99 } of rows) {
      const times = { "p50, ms": fixed(p50, 2), "p99, ms": fixed(p99, 2) };
      table.push({ contender: label, "players a room": `${seats}`, "CPU seconds a million": fixed(cpu, 2), ...times });
    }
    for (const { label, p50 } of rows.slice(0, judged.length)) {
      figures.push({
        label: `${label}: median latency above ws's, in rooms of ${seats}`,
        measured: `${fixed(p50, 2)} ms against ${fixed(baseline.p50, 2)} ms`,
        score: { value: p50 - baseline.p50, unit: " ms", atMost: 1 },
      });
    }
  }
  return { table, figures };
}

/** Scores tickwire's CPU time and latency against the best ordinary broadcast in each. */
export default async function relay(lab: Lab): Promise<Report> {
  const lanes = [];
  for (const contender of CONTENDERS) lanes.push({ ...contender, server: await lab.serve(contender.server) });
  const rows = await playRelay(lanes);
  const small = await playSmallRooms(
    lanes.filter((lane) => lane.role === "judged"),
    lanes.filter((lane) => lane.label === "ws"),
  );
  const ordinary = rows.filter((row) => row.role === "ordinary");
  const [cheapest, quickest] = [lowest(ordinary, (row) => row.cpu), lowest(ordinary, (row) => row.p99)];
  const judge = ({ label, cpu, p99 }: Round & { label: string }): Figure[] => [
    {
      label: `${label}: CPU time over the best ordinary broadcast's`,
      measured: `against ${cheapest.label}`,
      score: { value: cpu / cheapest.cpu, unit: "×", atMost: MAX_CPU_RATIO },
    },
    {
      label: `${label}: p99 above the best ordinary broadcast's`,
      measured: `against ${quickest.label}`,
      score: { value: p99 - quickest.p99, unit: " ms", atMost: 20 },
    },
  ];
  const bars = (key: keyof Round) => rows.map((row) => ({ label: row.label, value: row[key] }));
  return {
    table: rows.map(({ label, cpu, p50, p99, load }) => ({
      contender: label,
      "CPU seconds a million": fixed(cpu, 2),
      ratio: fixed(cpu / cheapest.cpu, 2),
      "p50, ms": fixed(p50, 1),
      "p99, ms": fixed(p99, 1),
      "players' share of a core": `${fixed(100 * load)}%`,
    })),
    figures: [...rows.filter((row) => row.role === "judged").flatMap(judge), ...small.figures],
    appendices: { "Small rooms": small.table },
    charts: [
      {
        title: "Relay: server CPU",
        caption: "seconds for a million deliveries; less is better",
        decimals: 1,
        bars: bars("cpu"),
      },
      {
        title: "Relay: latency",
        caption: "milliseconds at the 99th percentile; less is better",
        decimals: 1,
        bars: bars("p99"),
      },
    ],
  };
}
