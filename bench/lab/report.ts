import type { Timing } from "./race.ts";

/** What a scenario found. */
export interface Report {
  /** A row for each contender, from column headings to cells. */
  table?: Record<string, string>[];
  figures: Figure[];
  /** Further tables, by their titles. */
  appendices?: Record<string, Record<string, string>[]>;
  charts?: Chart[];
}

/** One result, and its target if it has one. */
export interface Figure {
  label: string;
  /** What was measured, with its unit. */
  measured: string;
  /** The number to judge by, such as a ratio. Without `atMost` or `atLeast` it is only shown. */
  score?: { value: number; unit: string; atMost?: number; atLeast?: number };
}

/** One panel of the plot. */
export interface Chart {
  title: string;
  /** The unit, and which way is better. */
  caption: string;
  /** How many decimals the values are shown with. */
  decimals: number;
  bars: { label: string; value: number }[];
}

/** A number with a fixed count of decimals, and commas between thousands. */
export function fixed(value: number, decimals = 0): string {
  return value.toLocaleString("en", { minimumFractionDigits: decimals, maximumFractionDigits: decimals });
}

/** The time for each of a lap's `packets`, scored against the baseline's. */
export function perPacket(timing: Timing, baseline: Timing, packets: number, atMost?: number): Omit<Figure, "label"> {
  const ns = (millis: number) => fixed((millis * 1e6) / packets, 1);
  return {
    measured: `${ns(timing.median)} ns a packet (quartiles ${timing.quartiles.map(ns).join(" to ")})`,
    score: { value: timing.median / baseline.median, unit: "×", atMost },
  };
}

/** Whether the figure is within its target, if it has one. */
export function meetsTarget({ score }: Figure): boolean {
  return !score || (score.value <= (score.atMost ?? Infinity) && score.value >= (score.atLeast ?? -Infinity));
}

/** Prints a scenario's report as Markdown. */
export function printReport(title: string, { table, figures, appendices = {} }: Report): void {
  console.log(`\n## ${title}`);
  if (table) printTable(table, "right");
  printTable(figures.map(judge), "left");
  for (const [heading, rows] of Object.entries(appendices)) {
    console.log(`\n### ${heading}`);
    printTable(rows, "right");
  }
}

function judge(figure: Figure): Record<string, string> {
  const { label, measured, score } = figure;
  const amount = (value: number) => `${value.toLocaleString("en", { maximumFractionDigits: 2 })}${score?.unit ?? ""}`;
  const bound = score?.atMost ?? score?.atLeast;
  const side = score?.atMost === undefined ? "at least" : "at most";
  return {
    figure: label,
    measured,
    score: score ? amount(score.value) : "",
    target: bound === undefined ? "" : `${side} ${amount(bound)}: ${meetsTarget(figure) ? "met" : "**missed**"}`,
  };
}

/** The cells are padded, so that a terminal shows columns too. The first column is always aligned left. */
function printTable(rows: Record<string, string>[], align: "left" | "right"): void {
  const columns = Object.keys(rows[0] ?? {}).map((heading, index) => {
    const cells = rows.map((row) => row[heading] ?? "");
    const width = Math.max(3, heading.length, ...cells.map((cell) => cell.length));
    const right = align === "right" && index > 0;
    const rule = (right ? ":" : "").padStart(width, "-");
    return [heading, rule, ...cells].map((cell) => (right ? cell.padStart(width) : cell.padEnd(width)));
  });
  console.log();
  for (let line = 0; line < rows.length + 2; line++)
    console.log(`| ${columns.map((cells) => cells[line]).join(" | ")} |`);
}
