// What it costs a server to relay every player's updates to the others in their room, and how long they take.
import { setTimeout as sleep } from "node:timers/promises";
import type { Lab } from "../lab/lab.ts";
import { type Figure, fixed, type Report } from "../lab/report.ts";
import type { Program, ServerProcess } from "../lab/server-process.ts";
import { lowest, percentile } from "../lab/statistics.ts";
import { until } from "../lab/until.ts";
import { clients, type Join, type Player } from "../peers/clients.ts";
import { servers } from "../peers/servers.ts";

const ROOMS = 4;
const SEATS = 25;
const PLAYERS = ROOMS * SEATS;
const HERTZ = 20;
const BODY_BYTES = 16;
const SECONDS_PER_ROUND = 3;
/** They follow one round of warming up. */
const ROUNDS = 3;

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

/** CPU seconds for a million deliveries, latencies in milliseconds, and the share of a core that the players took. */
type Round = Record<"cpu" | "p50" | "p99" | "load", number>;

/** Seats the players, and returns the function that plays a round. An update is its sender, number and time. */
async function seatPlayers({ label, join }: Contender, server: ServerProcess) {
  const updates = SECONDS_PER_ROUND * HERTZ * PLAYERS;
  const latencies = new Float64Array(updates * (SEATS - 1));
  const seats: { player: Player; sentAt: number[] }[] = [];
  let delivered = 0;

  for (let me = 0; me < PLAYERS; me++) {
    const heard = new Uint32Array(PLAYERS);
    const onBody = (body: DataView) => {
      const [from, number, time] = [body.getUint32(0), body.getUint32(4), body.getFloat64(8)];
      const isRoommate = from !== me && from % ROOMS === me % ROOMS;
      if (
        body.byteLength !== BODY_BYTES ||
        !isRoommate ||
        number !== heard[from] ||
        time !== seats[from]?.sentAt[number]
      ) {
        throw new Error(`${label} gave player ${me} a wrong update: number ${number} of player ${from}`);
      }
      heard[from] = number + 1;
      latencies[delivered++] = performance.now() - time;
    };
    seats.push({
      player: await join({ url: server.url, kind: "relay", name: `room-${me % ROOMS}`, onBody }),
      sentAt: [],
    });
  }

  async function play(): Promise<Round> {
    delivered = 0;
    const [start, cpuBefore, ownBefore] = [performance.now(), server.cpuSeconds(), process.cpuUsage()];
    // The players' turns are spread evenly over each period, as those of separate machines would be.
    for (let turn = 0; turn < updates;) {
      for (const [from, { player, sentAt }] of seats.entries()) {
        const due = start + (turn++ * 1000) / (HERTZ * PLAYERS);
        while (performance.now() < due) await sleep(1);
        const [body, now] = [new DataView(new ArrayBuffer(BODY_BYTES)), performance.now()];
        body.setUint32(0, from);
        body.setUint32(4, sentAt.push(now) - 1);
        body.setFloat64(8, now);
        player.send(body.buffer);
      }
    }
    await until(`every update of ${label}`, () => delivered === latencies.length);
    const cpu = ((server.cpuSeconds() - cpuBefore) * 1e6) / delivered;
    const { user, system } = process.cpuUsage(ownBefore);
    const load = (user + system) / 1000 / (performance.now() - start);
    return { cpu, load, p50: percentile(latencies, 50), p99: percentile(latencies, 99) };
  }
  return { play, leave: () => seats.forEach(({ player }) => player.close()) };
}

/** The contenders take turns at rounds, and each figure is the median of its rounds. */
async function measure(lab: Lab): Promise<(Contender & Round)[]> {
  const lanes = [];
  try {
    for (const contender of CONTENDERS) {
      lanes.push({
        contender,
        rounds: [] as Round[],
        ...(await seatPlayers(contender, await lab.serve(contender.server))),
      });
    }
    for (const { play } of lanes) await play();
    for (let round = 0; round < ROUNDS; round++) for (const { play, rounds } of lanes) rounds.push(await play());
  } finally {
    for (const { leave } of lanes) leave();
  }
  return lanes.map(({ contender, rounds }) => {
    const median = (key: keyof Round) =>
      percentile(
        rounds.map((round) => round[key]),
        50,
      );
    return { ...contender, cpu: median("cpu"), p50: median("p50"), p99: median("p99"), load: median("load") };
  });
}

/** Scores tickwire's CPU time and latency against the best ordinary broadcast in each. */
export default async function relay(lab: Lab): Promise<Report> {
  const rows = await measure(lab);
  const ordinary = rows.filter((row) => row.role === "ordinary");
  const [cheapest, quickest] = [lowest(ordinary, (row) => row.cpu), lowest(ordinary, (row) => row.p99)];
  const judge = ({ label, cpu, p99 }: Contender & Round): Figure[] => [
    {
      label: `${label}: CPU time over the best ordinary broadcast's`,
      measured: `against ${cheapest.label}`,
      score: { value: cpu / cheapest.cpu, unit: "×", atMost: 1 / 3 },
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
    figures: rows.filter((row) => row.role === "judged").flatMap(judge),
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
