import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { until } from "../../support/clock.ts";
import { freePort } from "../../support/free-port.ts";

/** Runs a game's `npm run dev` until the test ends, and then stops it as Ctrl-C does. */
export async function startDev(context, game: string) {
  const port = await freePort();
  // As a terminal's job, it has a process group of its own.
  const child = spawn("npm", ["run", "dev", "--", "--port", `${port}`], {
    cwd: game,
    env: { ...process.env, NO_COLOR: "1", NODE_TEST_CONTEXT: undefined },
    stdio: ["ignore", "pipe", "pipe"],
    detached: true,
  });
  let output = "";
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (text) => (output += text));
  // Only once every process that holds its output has ended.
  const gone = once(child, "close");
  let isRunning = true;
  void gone.then(() => (isRunning = false));
  context.after(() => (isRunning && process.kill(-child.pid, "SIGINT"), gone));
  await until(() => output.includes("Monitor:"));
  return {
    url: /Local: +(\S+)/.exec(output)[1],
    monitor: /Monitor: (\S+)/.exec(output)[1],
    output: () => output,
    terminate: () => (child.kill(), gone),
  };
}

export async function edit(game: string, file: string, from: string, to: string): Promise<void> {
  const text = await readFile(join(game, file), "utf8");
  if (!text.includes(from)) throw new Error(`${file} has no ${from}`);
  // As many editors do, it puts a new file in its place.
  await writeFile(join(game, `${file}~`), text.replace(from, to));
  await rename(join(game, `${file}~`), join(game, file));
}
