// Runs the scenarios named on the command line, or all of them. A scenario is one file of scenarios/.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { availableParallelism, cpus } from "node:os";
import { WebSocket } from "ws";
import { Browser } from "./lab/browser.ts";
import { Lab } from "./lab/lab.ts";
import "./lab/own-package.ts";
import { plot } from "./lab/plot.ts";
import { type Chart, meetsTarget, printReport, type Report } from "./lab/report.ts";

/** These run first, in the order of docs/performance.md and its plot. */
const COMPARISONS = ["echo", "relay", "connections", "download", "loss"];
const PEERS = ["socket.io", "@colyseus/core", "@colyseus/sdk", "@colyseus/schema", "ws", "partysocket", "centrifuge"];

const here = (path: string) => new URL(path, import.meta.url);
const known = new Set([...COMPARISONS, ...readdirSync(here("scenarios")).map((file) => file.replace(/\.ts$/, ""))]);
const args = process.argv.slice(2);
const named = args.filter((arg) => arg !== "--plot");
if (!named.every((name) => known.has(name))) {
  console.error(`usage: scripts/bench [--plot] [${[...known].join("|")}]...`);
  process.exit(2);
}

// Clients that run in Node all get the same light socket.
Object.assign(globalThis, { WebSocket });

function withVersion(name: string): string {
  const { version } = JSON.parse(readFileSync(here(`node_modules/${name}/package.json`), "utf8")) as {
    version: string;
  };
  return `${name} ${version}`;
}

const processor = `${availableParallelism()} cores of ${cpus()[0]?.model ?? "an unknown CPU"}`;
const machine = `${Browser.version()}; Node ${process.versions.node}; ${processor}`;
console.log(`${machine}\n${PEERS.map(withVersion).join(", ")}`);

const charts: Chart[] = [];
for (const name of named.length > 0 ? named : known) {
  const file = here(`scenarios/${name}.ts`);
  const scenario = (await import(file.href)) as { default: (lab: Lab) => Promise<Report> };
  const lab = new Lab(file);
  try {
    const report = await scenario.default(lab);
    printReport(name, report);
    charts.push(...(report.charts ?? []));
    if (!report.figures.every(meetsTarget)) process.exitCode = 1;
  } catch (error) {
    // The other scenarios' figures are still worth their minutes.
    console.error(`${name} failed:`, error);
    process.exitCode = 1;
  } finally {
    await lab.close();
  }
}
if (args.includes("--plot")) writeFileSync(here("../docs/images/benchmarks.svg"), plot(charts, machine));
