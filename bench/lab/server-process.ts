import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { launch, type RunningServer } from "../../tests/support/process.ts";

/** The unit of the times in /proc, which is the same on every Linux. */
const TICKS_PER_SECOND = 100;
const SETTLING_MS = 1000;
const OWN_PACKAGE = new URL("own-package.ts", import.meta.url).href;

/** A path from the checkout's root, and its arguments. Node runs a `.ts` file. */
export type Program = readonly [path: string, ...args: string[]];

/** A server under measurement. Its readings come from /proc, so they need Linux. */
export class ServerProcess {
  /** `ws://127.0.0.1:PORT` */
  readonly url: string;
  readonly #running: RunningServer;
  readonly #isNode: boolean;

  /** Runs a program until it prints where it listens. */
  static async start([path, ...args]: Program): Promise<ServerProcess> {
    const isNode = path.endsWith(".ts");
    const [command, ...first] = isNode ? [process.execPath, "--expose-gc", "--import", OWN_PACKAGE, path] : [path];
    const env = { ...process.env, NODE_ENV: "production" };
    return new ServerProcess(await launch(command, [...first, ...args], env), isNode);
  }

  private constructor(running: RunningServer, isNode: boolean) {
    this.#running = running;
    this.#isNode = isNode;
    this.url = running.wsUrl;
  }

  /** The user and system time of all its threads so far. */
  cpuSeconds(): number {
    const [user, system] = this.#read("stat").split(") ")[1]?.split(" ").slice(11) ?? [];
    return (Number(user) + Number(system)) / TICKS_PER_SECOND;
  }

  /** The time that its first thread has run, which in Node is that of the event loop. */
  mainThreadSeconds(): number {
    return this.#threadSeconds(this.#running.pid);
  }

  /** The time that its living threads have run. It is exact, where `cpuSeconds` counts in hundredths. */
  threadSeconds(): number {
    return readdirSync(`/proc/${this.#running.pid}/task`).reduce((sum, id) => sum + this.#threadSeconds(Number(id)), 0);
  }

  /** Its resident KiB at rest, without pages of files: as it is, and after Node is made to collect its garbage. */
  async residentKiB(): Promise<{ asIs: number; collected: number }> {
    const atRest = async () => {
      await sleep(SETTLING_MS);
      return Number(/^RssAnon:\s*(\d+) kB/m.exec(this.#read("status"))?.[1]);
    };
    const asIs = await atRest();
    if (!this.#isNode) return { asIs, collected: asIs };
    this.#running.signal("SIGUSR2");
    return { asIs, collected: await atRest() };
  }

  /** One of tickwire's metrics, without its prefix. */
  metric(name: string): Promise<number> {
    return this.#running.metric(name);
  }

  /** Ends it, by default at once. */
  stop(signal: NodeJS.Signals = "SIGKILL"): Promise<void> {
    return this.#running.stop(signal);
  }

  #threadSeconds(id: number | undefined): number {
    return Number(this.#read(`task/${String(id)}/schedstat`).split(" ")[0]) / 1e9;
  }

  #read(file: string): string {
    return readFileSync(`/proc/${this.#running.pid}/${file}`, "utf8");
  }
}
