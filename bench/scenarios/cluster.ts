// What a cluster adds to one server, and what a million players would need by those figures.
import { directoryCost, MANY_ROOMS } from "../cluster/directory.ts";
import { estimate } from "../cluster/estimate.ts";
import { IDLE_FORWARDED, idleMemory, joinTimes, relayCost, roundTrips } from "../cluster/hop.ts";
import { onPair } from "../cluster/pair.ts";
import type { Lab } from "../lab/lab.ts";
import type { Timing } from "../lab/race.ts";
import { type Figure, fixed, type Report } from "../lab/report.ts";
import { percentile } from "../lab/statistics.ts";
import { servers } from "../peers/servers.ts";

/** A figure for each way, scored against the first. */
function delays(what: string, ways: Record<string, Timing>): Figure[] {
  const [base = NaN] = Object.values(ways).map(({ splits }) => percentile(splits, 50));
  return Object.entries(ways).map(([way, { splits }]) => ({
    label: `${what}, ${way}`,
    measured: `p50 ${fixed(percentile(splits, 50), 2)} ms, p99 ${fixed(percentile(splits, 99), 2)} ms`,
    score: { value: percentile(splits, 50) / base, unit: "×" },
  }));
}

/** Takes each measurement on a fresh pair of nodes. */
export default async function cluster(lab: Lab): Promise<Report> {
  const { direct, forwarded, sent } = await onPair([], relayCost);
  const trips = await onPair(["--broadcast-window", "0"], roundTrips);
  const joins = await onPair([], async (pair) => joinTimes(pair, await lab.serve(servers.tickwireRelay)));
  const memory = await onPair([], idleMemory);
  const redis = await onPair([], directoryCost);

  const events = {
    "a join on the owner": redis.direct,
    "a forwarded join": redis.forwarded,
    "a forwarded join by matchmaking": redis.matched,
    "a leave": redis.leave,
    "a forwarded resume": redis.resume,
  };
  return {
    table: [direct, forwarded].map(({ label, cpu, forwarderCpu, p50, p99 }) => ({
      players: label,
      "owner's CPU seconds a million": fixed(cpu, 2),
      "forwarder's": forwarderCpu > 0 ? fixed(forwarderCpu, 2) : "",
      "ratio of the sum": fixed((cpu + forwarderCpu) / direct.cpu, 2),
      "p50, ms": fixed(p50, 1),
      "p99, ms": fixed(p99, 1),
    })),
    figures: [
      ...delays("round trip", trips),
      ...delays("join", joins),
      {
        label: `an idle player, with ${fixed(IDLE_FORWARDED)} forwarded`,
        measured: `${fixed(memory.forwarder, 1)} KiB on the forwarder, ${fixed(memory.owner, 1)} on the owner`,
      },
      {
        label: `a room in Redis, at ${fixed(MANY_ROOMS)}`,
        measured: `${fixed(redis.renewalMicros, 1)} µs a renewal, ${fixed(redis.roomBytes)} bytes`,
      },
      {
        label: "a resume needs no Redis",
        measured: "script calls for each",
        score: { value: redis.resume.calls, unit: "", atMost: 0 },
      },
    ],
    appendices: {
      "Redis's work": Object.entries(events).map(([event, { calls, commands, micros }]) => ({
        event,
        "script calls": fixed(calls, 1),
        "commands in them": fixed(commands, 1),
        // Subtracting the renewals can leave a little less than nothing.
        "Redis's time, µs": fixed(Math.max(0, micros)),
      })),
      "A million players (an estimate)": estimate({
        cpu: { owner: forwarded.cpu, forwarder: forwarded.forwarderCpu },
        memory,
        sent,
        redis: { ...redis, joinMicros: redis.matched.micros, leaveMicros: redis.leave.micros },
      }),
    },
  };
}
