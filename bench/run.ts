// Runs the scenarios named on the command line, or all of them. A scenario is one file of scenarios/.
import { readdirSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { Lab } from "./lab/lab.ts";
import { type Figure, meetsTarget, printFigures } from "./lab/report.ts";

const folder = new URL("scenarios/", import.meta.url);
const known = readdirSync(folder).map((file) => file.replace(/\.ts$/, ""));
const chosen = process.argv.length > 2 ? process.argv.slice(2) : known;
if (!chosen.every((name) => known.includes(name))) {
  console.error(`usage: scripts/bench [${known.join("|")}]...`);
  process.exit(2);
}

console.log(`${Lab.browserVersion()}; ${availableParallelism()} cores of ${cpus()[0]?.model ?? "an unknown CPU"}`);
for (const name of chosen) {
  const file = new URL(`${name}.ts`, folder);
  const scenario = (await import(file.href)) as { default: (lab: Lab) => Promise<Figure[]> };
  const lab = await Lab.open(file);
  const figures = await scenario.default(lab).finally(() => lab.close());
  printFigures(name, figures);
  if (!figures.every(meetsTarget)) process.exitCode = 1;
}
