const WARM_UP_ROUNDS = 5;
const ROUNDS = 31;

/** One timed run, and a digest of the work that it did. */
export interface Lap {
  millis: number;
  checksum: number;
}

/** A contender's times over all rounds, in milliseconds. */
export interface Timing {
  median: number;
  quartiles: [number, number];
}

/**
 * Times the contenders in turn, round after round, so that a busy moment of the machine costs them all alike.
 * Each round starts with a different one. A run whose checksum is not the expected one ends the race.
 */
export async function race<Name extends string>(
  contenders: Record<Name, () => Promise<Lap>>,
  checksum: number,
): Promise<Record<Name, Timing>> {
  const lanes = (Object.keys(contenders) as Name[]).map((name) => ({ name, times: [] as number[] }));
  for (let round = 0; round < WARM_UP_ROUNDS + ROUNDS; round++) {
    const first = round % lanes.length;
    for (const { name, times } of [...lanes.slice(first), ...lanes.slice(0, first)]) {
      const lap = await contenders[name]();
      if (lap.checksum !== checksum) throw new Error(`${name} gave the checksum ${lap.checksum}, not ${checksum}`);
      if (round >= WARM_UP_ROUNDS) times.push(lap.millis);
    }
  }
  return Object.fromEntries(lanes.map(({ name, times }) => [name, summarize(times)])) as Record<Name, Timing>;
}

function summarize(times: number[]): Timing {
  const sorted = times.toSorted((a, b) => a - b);
  const at = (fraction: number) => sorted[Math.round(fraction * (sorted.length - 1))] ?? NaN;
  return { median: at(0.5), quartiles: [at(0.25), at(0.75)] };
}
