import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { WebSocket } from "ws";
import { findChromium, QUIET_FLAGS } from "../../tests/support/chromium.ts";
import { Site } from "./site.ts";
import type { Reply, Task } from "./worker.ts";

const PATIENCE_MS = 120_000;

/** A fresh Chromium for one scenario. It is started directly, since an attached debugger halves WebSocket throughput. */
export class Browser {
  readonly #site: Site;
  readonly #browser: ChildProcess;
  readonly #profile: string;
  readonly #page: Promise<WebSocket>;
  readonly #failed = new AbortController();

  /** The name and version of the browser that labs start. */
  static version(): string {
    return execFileSync(findChromium(), ["--version"], { encoding: "utf8", stdio: "pipe" }).trim();
  }

  /** Serves the scenario and opens a browser on it. */
  static async open(scenario: URL): Promise<Browser> {
    return new Browser(await Site.serve(scenario), await mkdtemp(join(tmpdir(), "tickwire-bench-")));
  }

  private constructor(site: Site, profile: string) {
    this.#site = site;
    this.#profile = profile;
    const flags = ["--headless", "--disable-gpu", `--user-data-dir=${profile}`, ...QUIET_FLAGS];
    if (process.getuid?.() === 0) flags.push("--no-sandbox");
    this.#browser = spawn(findChromium(), [...flags, site.url], { stdio: "ignore" });
    this.#browser.once("exit", (code, signal) => this.#failed.abort(new Error(`Chromium ended: ${code ?? signal}`)));
    this.#page = site.nextCaller(this.#deadline());
  }

  /** Sets a task up in a new worker, and returns the function that runs it. */
  async start<Result>(task: Task<Result>, argument?: unknown): Promise<() => Promise<Result>> {
    const page = await this.#page;
    page.send("start a worker");
    const worker = await this.#site.nextCaller(this.#deadline());
    const ask = async (question: unknown) => {
      worker.send(JSON.stringify(question));
      const [text] = (await once(worker, "message", { signal: this.#deadline() })) as [Buffer];
      const reply = JSON.parse(text.toString()) as Reply;
      if ("error" in reply) throw new Error(`${task.name} failed in the browser: ${reply.error}`);
      return reply.result as Result;
    };
    await ask({ name: task.name, argument });
    return () => ask("run");
  }

  /** Ends the browser and the server. */
  async close(): Promise<void> {
    if (this.#browser.kill()) await once(this.#browser, "exit");
    this.#site.close();
    await rm(this.#profile, { recursive: true, force: true, maxRetries: 10 });
  }

  #deadline(): AbortSignal {
    return AbortSignal.any([this.#failed.signal, AbortSignal.timeout(PATIENCE_MS)]);
  }
}
