// Rooms of players who each send updates to the others, and check all that they hear.
import { setTimeout as sleep } from "node:timers/promises";
import type { Join, Player } from "../peers/clients.ts";
import type { ServerProcess } from "./server-process.ts";
import { percentile } from "./statistics.ts";
import { until } from "./until.ts";

const PLAYERS = 100;
/** How many players share a room, unless a run says otherwise. */
export const SEATS = 25;
export const HERTZ = 20;
const BODY_BYTES = 16;
const SECONDS_PER_ROUND = 3;
/** They follow one round of warming up. */
const ROUNDS = 3;
/** How many updates each lane's players send in all, those of the warm-up included. */
export const UPDATES_PER_LANE = (1 + ROUNDS) * SECONDS_PER_ROUND * HERTZ * PLAYERS;

/** One way of carrying the load. */
export interface Lane {
  label: string;
  join: Join;
  server: ServerProcess;
  /** Another node of the server's cluster, through which all but each room's first player join. */
  forwarder?: ServerProcess;
}

/** CPU seconds for a million deliveries, latencies in milliseconds, and the share of a core that the players took. */
export type Round = Record<"cpu" | "mainThread" | "forwarderCpu" | "p50" | "p99" | "load", number>;

function cpuStopwatch(server?: ServerProcess): () => number {
  const read = () => server?.cpuSeconds() ?? 0;
  const before = read();
  return () => read() - before;
}

/** Seats the players, and returns the function that plays a round. An update is its sender, number and time. */
async function seatPlayers({ label, join, server, forwarder }: Lane, prefix: string, roomSize: number) {
  const rooms = PLAYERS / roomSize;
  const updates = SECONDS_PER_ROUND * HERTZ * PLAYERS;
  const latencies = new Float64Array(updates * (roomSize - 1));
  const seats: { player: Player; sentAt: number[] }[] = [];
  let delivered = 0;

  for (let me = 0; me < PLAYERS; me++) {
    const heard = new Uint32Array(PLAYERS);
    const onBody = (body: DataView) => {
      const [from, number, time] = [body.getUint32(0), body.getUint32(4), body.getFloat64(8)];
      const isRoommate = from !== me && from % rooms === me % rooms;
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
    const { url } = me < rooms ? server : (forwarder ?? server);
    seats.push({ player: await join({ url, kind: "relay", name: `${prefix}-${me % rooms}`, onBody }), sentAt: [] });
  }

  async function play(): Promise<Round> {
    delivered = 0;
    const [serverTime, forwarderTime] = [cpuStopwatch(server), cpuStopwatch(forwarder)];
    const mainBefore = server.mainThreadSeconds();
    const [start, ownBefore] = [performance.now(), process.cpuUsage()];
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
    const [cpu, forwarderCpu] = [(serverTime() * 1e6) / delivered, (forwarderTime() * 1e6) / delivered];
    const { user, system } = process.cpuUsage(ownBefore);
    const load = (user + system) / 1000 / (performance.now() - start);
    const mainThread = ((server.mainThreadSeconds() - mainBefore) * 1e6) / delivered;
    return { cpu, mainThread, forwarderCpu, load, p50: percentile(latencies, 50), p99: percentile(latencies, 99) };
  }
  return { play, leave: () => seats.forEach(({ player }) => player.close()) };
}

function medians(rounds: Round[]): Round {
  const of = (key: keyof Round) =>
    percentile(
      rounds.map((round) => round[key]),
      50,
    );
  return {
    cpu: of("cpu"),
    mainThread: of("mainThread"),
    forwarderCpu: of("forwarderCpu"),
    p50: of("p50"),
    p99: of("p99"),
    load: of("load"),
  };
}

/** The lanes take turns at rounds, and each figure is the median of its rounds. Lanes may share a server. */
export async function playRelay<Given extends Lane>(lanes: Given[], roomSize = SEATS): Promise<(Given & Round)[]> {
  const seated = [];
  try {
    for (const [index, lane] of lanes.entries()) {
      seated.push({ lane, rounds: [] as Round[], ...(await seatPlayers(lane, `room-${roomSize}-${index}`, roomSize)) });
    }
    for (const { play } of seated) await play();
    for (let round = 0; round < ROUNDS; round++) for (const { play, rounds } of seated) rounds.push(await play());
  } finally {
    for (const { leave } of seated) leave();
  }
  return seated.map(({ lane, rounds }) => ({ ...lane, ...medians(rounds) }));
}
