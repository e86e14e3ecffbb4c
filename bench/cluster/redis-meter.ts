// Reads the work that two nodes give their Redis from its `INFO commandstats`.
import { setTimeout as sleep } from "node:timers/promises";
import type { RunningRedis } from "../../tests/support/redis.ts";
import { until } from "../lab/until.ts";

const NODES = 2;
const QUIET_MS = 100;
/** What reaches Redis from outside the script. */
const OUTER_COMMAND = /^(evalsha|info|script|client|hello|select)\b/;

/** Script calls, the commands inside them, and the microseconds that Redis spent running them. */
export type Work = Record<"calls" | "commands" | "micros", number>;
/** In one cycle, each node renews its lease once. */
type Reading = Work & { cycles: number };

function eachAmount(amount: (key: keyof Work) => number): Work {
  return { calls: amount("calls"), commands: amount("commands"), micros: amount("micros") };
}

function read(redis: RunningRedis): Reading {
  const reading = { calls: 0, commands: 0, micros: 0, cycles: 0 };
  const lines = redis.ask("INFO", "commandstats").matchAll(/^cmdstat_(\S+):calls=(\d+),usec=(\d+)/gm);
  for (const [, command = "", calls, micros] of lines) {
    if (command === "evalsha") [reading.calls, reading.micros] = [Number(calls), Number(micros)];
    // Only a renewal uses this command, once for each kind of room.
    if (command === "zrandmember") reading.cycles = Number(calls) / NODES;
    if (!OUTER_COMMAND.test(command)) reading.commands += Number(calls);
  }
  return reading;
}

/** A reading at a quiet moment between two cycles, and no sooner than after this many. */
async function readAtRest(redis: RunningRedis, cycles = 0): Promise<Reading> {
  let reading = read(redis);
  await until("Redis to rest", async () => {
    const { calls } = reading;
    await sleep(QUIET_MS);
    reading = read(redis);
    return reading.calls === calls && Number.isInteger(reading.cycles) && reading.cycles >= cycles;
  });
  return reading;
}

/** The work of one cycle with nothing else going on, as the mean of several. */
export async function idleCycle(redis: RunningRedis, cycles: number): Promise<Work> {
  const before = await readAtRest(redis);
  const after = await readAtRest(redis, before.cycles + cycles);
  return eachAmount((key) => (after[key] - before[key]) / (after.cycles - before.cycles));
}

/** The work for each of the `count` events that `act` causes, less the `idle` cycles that fell in that time. */
export async function workPerEvent(
  redis: RunningRedis,
  idle: Work,
  count: number,
  act: () => Promise<void>,
): Promise<Work> {
  const before = await readAtRest(redis);
  await act();
  const after = await readAtRest(redis);
  return eachAmount((key) => (after[key] - before[key] - idle[key] * (after.cycles - before.cycles)) / count);
}

/** The bytes that Redis has allocated. */
export function usedMemory(redis: RunningRedis): number {
  return Number(/^used_memory:(\d+)/m.exec(redis.ask("INFO", "memory"))?.[1]);
}
