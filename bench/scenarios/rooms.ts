// What rooms in TypeScript cost beside Colyseus's: the relay's load, requests, and memory.
import type { Lab } from "../lab/lab.ts";
import { playRelay } from "../lab/relay-load.ts";
import { type Figure, fixed, type Report } from "../lab/report.ts";
import type { Program } from "../lab/server-process.ts";
import { percentile } from "../lab/statistics.ts";
import { clients, type Join } from "../peers/clients.ts";
import { Relay } from "../peers/relay-protocol.ts";
import { servers } from "../peers/servers.ts";

interface Guest {
  add(a: number, b: number): Promise<{ sum: number }>;
  leave(): Promise<unknown>;
}

interface Contender {
  label: string;
  program: Program;
  join: Join;
  enter: (url: string, name: string) => Promise<Guest>;
}

const TICKWIRE: Contender = {
  label: "tickwire",
  program: servers.tickwireRooms,
  join: clients.tickwireRoom,
  async enter(url, name) {
    const { Lobby } = await import("tickwire/rooms");
    const room = await new Lobby(Relay, { url }).join(name, {}, { create: true });
    return { add: (a, b) => room.request("add", { a, b }), leave: () => room.leave() };
  },
};

const COLYSEUS: Contender = {
  label: "Colyseus",
  program: servers.colyseus,
  join: clients.colyseus,
  async enter(url, name) {
    const { Client } = await import("@colyseus/sdk");
    const room = await new Client(url).joinOrCreate("relay", { label: name });
    return { add: (a, b) => room.request("add", { a, b }), leave: () => room.leave() };
  },
};

const ASKERS = 20;
const REQUESTS = 20_000;
const REQUEST_ROUNDS = 5;
const ROOMS = 1000;
const JOINS = 100_000;
const JOINS_AT_ONCE = 20;

/** Runs `count` jobs, `width` at a time. */
async function inParallel(
  count: number,
  width: number,
  job: (index: number, lane: number) => Promise<unknown>,
): Promise<void> {
  let next = 0;
  const lanes = Array.from({ length: width }, async (_, lane) => {
    while (next < count) await job(next++, lane);
  });
  await Promise.all(lanes);
}

/** Each player waits for one answer before asking again. The first round warms up. */
async function measureRequests(lab: Lab, { label, program, enter }: Contender): Promise<Record<string, string>> {
  const server = await lab.serve(program);
  const guests = await Promise.all(
    Array.from({ length: ASKERS }, (_, index) => enter(server.url, `room-${index % 4}`)),
  );
  const [rates, costs]: [number[], number[]] = [[], []];
  for (let round = 0; round <= REQUEST_ROUNDS; round++) {
    const [start, cpu] = [performance.now(), server.cpuSeconds()];
    await inParallel(REQUESTS, ASKERS, async (index, lane) => {
      if ((await guests[lane]?.add(index, 1))?.sum !== index + 1) throw new Error(`${label} gave a wrong answer`);
    });
    rates.push((REQUESTS * 1000) / (performance.now() - start));
    costs.push(((server.cpuSeconds() - cpu) * 1e6) / REQUESTS);
  }
  await Promise.all(guests.map((guest) => guest.leave()));
  return {
    "requests a second": fixed(percentile(rates.slice(1), 50)),
    "server CPU a request, µs": fixed(percentile(costs.slice(1), 50)),
  };
}

async function measureRooms(lab: Lab, { program, enter }: Contender): Promise<Record<string, string>> {
  const server = await lab.serve(program);
  const guests = [await enter(server.url, "first")];
  const before = (await server.residentKiB()).collected;
  await inParallel(ROOMS, JOINS_AT_ONCE, async (index) => guests.push(await enter(server.url, `room-${index}`)));
  const grown = (await server.residentKiB()).collected - before;
  await Promise.all(guests.map((guest) => guest.leave()));
  return { "MiB for 1,000 rooms of one": fixed(grown / 1024, 1) };
}

/** Half of the joins make a room, and half pass through one that stays. */
async function measureChurn(lab: Lab): Promise<Figure> {
  const server = await lab.serve(TICKWIRE.program);
  const keeper = await TICKWIRE.enter(server.url, "lasting");
  const churn = async (count: number, prefix: string): Promise<number> => {
    await inParallel(count, JOINS_AT_ONCE, async (index) => {
      await (await TICKWIRE.enter(server.url, index % 2 ? "lasting" : `${prefix}-${index}`)).leave();
    });
    return (await server.residentKiB()).collected;
  };
  const [before, after] = [await churn(JOINS / 5, "warm"), await churn(JOINS, "room")];
  await keeper.leave();
  return {
    label: "memory after 100,000 joins and leaves, over that before",
    measured: `${fixed(before / 1024, 1)} to ${fixed(after / 1024, 1)} MiB`,
    score: { value: after / before, unit: "×", atMost: 1.1 },
  };
}

/** Scores the CPU time of tickwire's room, in all and on the event loop, against that of Colyseus's. */
export default async function rooms(lab: Lab): Promise<Report> {
  const lanes = [];
  for (const contender of [TICKWIRE, COLYSEUS])
    lanes.push({ ...contender, server: await lab.serve(contender.program) });
  const rows = await playRelay(lanes);
  const ratio = (key: "cpu" | "mainThread"): number => (rows[0]?.[key] ?? NaN) / (rows[1]?.[key] ?? NaN);
  const others = [];
  for (const row of rows)
    others.push({ contender: row.label, ...(await measureRequests(lab, row)), ...(await measureRooms(lab, row)) });
  return {
    table: rows.map(({ label, cpu, mainThread, p50, p99, load }) => ({
      contender: label,
      "CPU seconds a million": fixed(cpu, 2),
      "of which on the event loop": fixed(mainThread, 2),
      "p50, ms": fixed(p50, 1),
      "p99, ms": fixed(p99, 1),
      "players' share of a core": `${fixed(100 * load)}%`,
    })),
    figures: [
      { label: "CPU time", measured: "over Colyseus's", score: { value: ratio("cpu"), unit: "×", atMost: 0.5 } },
      {
        label: "time on the event loop",
        measured: "over Colyseus's",
        score: { value: ratio("mainThread"), unit: "×", atMost: 0.15 },
      },
      await measureChurn(lab),
    ],
    appendices: { "Requests and memory": others },
  };
}
