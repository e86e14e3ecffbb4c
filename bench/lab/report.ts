/** One line of a scenario's results. */
export interface Figure {
  label: string;
  /** What was measured, with its unit. */
  measured: string;
  /** The number to judge by, such as a ratio. Without `atMost` or `atLeast` it is only shown. */
  score?: { value: number; unit: string; atMost?: number; atLeast?: number };
}

/** Whether the figure is within its target, if it has one. */
export function meetsTarget({ score }: Figure): boolean {
  return !score || (score.value <= (score.atMost ?? Infinity) && score.value >= (score.atLeast ?? -Infinity));
}

/** Prints a scenario's figures as aligned columns. */
export function printFigures(title: string, figures: Figure[]): void {
  const rows = figures.map((figure) => {
    const { label, measured, score } = figure;
    const verdict = meetsTarget(figure) ? "met" : "MISSED";
    const bound = score?.atMost ?? score?.atLeast;
    const side = score?.atMost === undefined ? "at least" : "at most";
    return [
      label,
      measured,
      score ? `${Number(score.value.toFixed(2))}${score.unit}` : "",
      score && bound !== undefined ? `${side} ${bound}${score.unit}: ${verdict}` : "",
    ];
  });
  const width = (column: number) => Math.max(...rows.map((row) => row[column]?.length ?? 0));
  console.log(`\n${title}`);
  for (const row of rows) console.log(`  ${row.map((cell, i) => cell.padEnd(width(i))).join("   ")}`.trimEnd());
}
