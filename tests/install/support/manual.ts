import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT } from "./project.ts";

/** The first block of code under a heading of a page in docs/. */
export function sampleOf(page: string, heading: string): string {
  const [, section] = readFileSync(join(ROOT, "docs", page), "utf8").split(`\n## ${heading}\n`);
  return /^```\w+\n([^]*?)^```$/m.exec(section)[1];
}
