import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const ROOT = join(import.meta.dirname, "../..");
/** The unit of the times in /proc, which is the same on every Linux. */
const TICKS_PER_SECOND = 100;
const SETTLING_MS = 1000;

// An exception in a socket's listener ends the benchmark without closing its lab.
const started: ChildProcess[] = [];
process.once("exit", () => started.forEach((child) => child.kill("SIGKILL")));

/** A path from the checkout's root, and its arguments. Node runs a `.ts` file. */
export type Program = readonly [path: string, ...args: string[]];

/** A server under measurement. Its readings come from /proc, so they need Linux. */
export class ServerProcess {
  /** `ws://127.0.0.1:PORT` */
  readonly url: string;
  readonly #child: ChildProcess;

  /** Runs a program until it prints where it listens. */
  static async start([path, ...args]: Program): Promise<ServerProcess> {
    const [command, ...first] = path.endsWith(".ts") ? [process.execPath, "--expose-gc", path] : [path];
    const env = { ...process.env, NODE_ENV: "production" };
    const child = spawn(command, [...first, ...args], { cwd: ROOT, env, stdio: ["ignore", "pipe", "inherit"] });
    await once(child, "spawn");
    started.push(child);
    for await (const line of createInterface({ input: child.stdout })) {
      const address = /^listening on http:\/\/(\S+)/.exec(line)?.[1];
      if (address !== undefined) return new ServerProcess(child, `ws://${address}`);
    }
    throw new Error(`${path} ended before it listened`);
  }

  private constructor(child: ChildProcess, url: string) {
    this.#child = child;
    this.url = url;
  }

  /** The user and system time of all its threads so far. */
  cpuSeconds(): number {
    const [user, system] = this.#read("stat").split(") ")[1]?.split(" ").slice(11) ?? [];
    return (Number(user) + Number(system)) / TICKS_PER_SECOND;
  }

  /** Its resident KiB at rest, without pages of files: as it is, and after Node is made to collect its garbage. */
  async residentKiB(): Promise<{ asIs: number; collected: number }> {
    const atRest = async () => {
      await sleep(SETTLING_MS);
      return Number(/^RssAnon:\s*(\d+) kB/m.exec(this.#read("status"))?.[1]);
    };
    const asIs = await atRest();
    if (this.#child.spawnfile !== process.execPath) return { asIs, collected: asIs };
    this.#child.kill("SIGUSR2");
    return { asIs, collected: await atRest() };
  }

  /** Ends it at once. */
  async stop(): Promise<void> {
    if (this.#child.kill("SIGKILL")) await once(this.#child, "exit");
  }

  #read(file: string): string {
    return readFileSync(`/proc/${String(this.#child.pid)}/${file}`, "utf8");
  }
}
