import { Browser } from "./browser.ts";
import { type Program, ServerProcess } from "./server-process.ts";
import type { Task } from "./worker.ts";

/**
 * What one scenario runs in: a browser, if it starts a task, and its servers.
 * A scenario with tasks is loaded twice: Node calls its default export, and workers call its tasks.
 */
export class Lab {
  readonly #scenario: URL;
  readonly #servers: ServerProcess[] = [];
  #browser: Browser | undefined;

  constructor(scenario: URL) {
    this.#scenario = scenario;
  }

  /**
   * Sets a task up in a worker of its own, so that it shares no heap and no inline cache with another.
   * The task must be exported from the scenario under its own name. Each call of the result runs it once.
   */
  async start<Result>(task: Task<Result>, argument?: unknown): Promise<() => Promise<Result>> {
    this.#browser ??= await Browser.open(this.#scenario);
    return this.#browser.start(task, argument);
  }

  /** Starts a server in a process of its own, which ends with the lab at the latest. */
  async serve(program: Program): Promise<ServerProcess> {
    const server = await ServerProcess.start(program);
    this.#servers.push(server);
    return server;
  }

  /** Ends the browser and the servers. */
  async close(): Promise<void> {
    await this.#browser?.close();
    for (const server of this.#servers) await server.stop();
  }
}
