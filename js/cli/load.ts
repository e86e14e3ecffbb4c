// `tickwire load`
import { resolve } from "node:path";
import { performance } from "node:perf_hooks";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { fail } from "../codec/error.ts";
import { Crowd, type Bot } from "./crowd.ts";

const JOINS_AT_ONCE = 20;
/** Beyond this share of a core, the times say more about the bots than about the server. */
const BUSY = 0.85;

export async function load(args: string[]): Promise<number> {
  const text = { type: "string" } as const;
  const options = { url: text, players: { ...text, default: "10" }, seconds: { ...text, default: "10" } };
  const {
    values,
    positionals: [file],
  } = parseArgs({ args, options, allowPositionals: true });
  if (!file || !values.url)
    fail("BAD_ARGUMENT", "name a bot and a server, as in: tickwire load src/bot.ts --url ws://127.0.0.1:8084");
  const [url, players, seconds] = [
    values.url,
    countOf(values.players, "--players"),
    countOf(values.seconds, "--seconds"),
  ];
  const { default: bot } = (await import(pathToFileURL(resolve(file)).href)) as { default?: Bot };
  if (typeof bot !== "function") fail("BAD_ARGUMENT", `${file} must export a function as its default`);

  const crowd = new Crowd();
  process.once("SIGINT", () => crowd.stop());
  const [start, loop] = [performance.now(), performance.eventLoopUtilization()];
  const elapsed = (): number => (performance.now() - start) / 1000;
  const progress = setInterval(() => showProgress(`${elapsed().toFixed(0)} s: ${crowd.tally.progress()}`), 1000);
  let index = 0;
  const joinAll = async (): Promise<void> => {
    while (index < players && !crowd.signal.aborted) await crowd.add(bot, url, index++);
  };
  await Promise.all(Array.from({ length: JOINS_AT_ONCE }, joinAll));
  if (crowd.tally.joins.length > 0)
    await sleep(seconds * 1000, undefined, { signal: crowd.signal }).catch(() => undefined);
  clearInterval(progress);
  showProgress("");
  crowd.countStranded();

  console.log(crowd.tally.report(players, elapsed()).join("\n"));
  const { utilization } = performance.eventLoopUtilization(loop);
  if (utilization > BUSY && elapsed() > 1) {
    console.log(
      `The bots kept this process ${Math.round(utilization * 100)}% busy, which adds to the times. Run several with fewer.`,
    );
  }
  const code = crowd.tally.errorCount > 0 ? 1 : 0;
  await crowd.leave();
  return code;
}

function countOf(text: string, flag: string): number {
  return /^[1-9]\d{0,5}$/.test(text)
    ? Number(text)
    : fail("BAD_ARGUMENT", `${flag} takes a whole number from 1 to 999999`);
}

/** A terminal has one line for it, and a log one for each time. */
function showProgress(line: string): void {
  if (process.stderr.isTTY) process.stderr.write(`\r\x1b[K${line}`);
  else if (line) console.error(line);
}
