import { percentile } from "./statistics.ts";

const WARM_UP_ROUNDS = 5;
const ROUNDS = 31;

/** One timed run, and a digest of the work that it did. */
export interface Lap {
  millis: number;
  checksum: number;
  /** The times of the run's parts, if it has any. */
  splits?: number[];
}

/** A contender's times over all rounds, in milliseconds. */
export interface Timing {
  median: number;
  quartiles: [number, number];
  splits: number[];
}

/**
 * Times the contenders in turn, round after round, so that a busy moment of the machine costs them all alike.
 * Each round starts with a different one. A run whose checksum is not the expected one ends the race.
 */
export async function race<Name extends string>(
  contenders: Record<Name, () => Promise<Lap>>,
  checksum: number,
): Promise<Record<Name, Timing>> {
  const lanes = (Object.keys(contenders) as Name[]).map((name) => ({ name, laps: [] as Lap[] }));
  for (let round = 0; round < WARM_UP_ROUNDS + ROUNDS; round++) {
    const first = round % lanes.length;
    for (const { name, laps } of [...lanes.slice(first), ...lanes.slice(0, first)]) {
      const lap = await contenders[name]();
      if (lap.checksum !== checksum) throw new Error(`${name} gave the checksum ${lap.checksum}, not ${checksum}`);
      if (round >= WARM_UP_ROUNDS) laps.push(lap);
    }
  }
  return Object.fromEntries(lanes.map(({ name, laps }) => [name, summarize(laps)])) as Record<Name, Timing>;
}

function summarize(laps: Lap[]): Timing {
  const times = laps.map((lap) => lap.millis);
  return {
    median: percentile(times, 50),
    quartiles: [percentile(times, 25), percentile(times, 75)],
    splits: laps.flatMap((lap) => lap.splits ?? []),
  };
}
