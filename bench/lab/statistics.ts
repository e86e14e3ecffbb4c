/** The value that `percent` of the values are at or below. */
export function percentile(values: ArrayLike<number>, percent: number): number {
  const sorted = Float64Array.from(values).sort();
  return sorted[Math.round((percent / 100) * (sorted.length - 1))] ?? NaN;
}

/** The first of the rows with the lowest score. */
export function lowest<Row>(rows: Row[], score: (row: Row) => number): Row {
  return rows.reduce((best, row) => (score(row) < score(best) ? row : best));
}
