import { fork, type ChildProcess } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { connect, type Socket } from "node:net";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";

export const HOST = "127.0.0.1";
/** An editor may save several files at once. */
const SETTLE_MILLIS = 50;
const STOP_MILLIS = 3000;
const RETRY_MILLIS = 50;
/** Under a client's timeout for connecting. */
const PATIENCE_MILLIS = 7000;

/**
 * Runs a game's server, and again when a file that it imports has changed.
 * `node --watch` would lose a file that an editor replaces, and wait for an endless loop.
 */
export class GameServer extends EventEmitter<{ import: [string]; start: [] }> {
  readonly #file: string;
  readonly #port: number;
  readonly #imports = new Set<string>();
  #child: ChildProcess | undefined;
  #restarting: Promise<void> | undefined;
  #isStopped = false;

  constructor(file: string, port: number) {
    super();
    [this.#file, this.#port] = [file, port];
  }

  start(): void {
    const execArgv = ["--import", new URL("./cli-preload.js", import.meta.url).href];
    const child = (this.#child = fork(this.#file, { execArgv }));
    child.on("message", (path) => {
      if (typeof path !== "string" || this.#imports.has(path)) return;
      this.#imports.add(path);
      this.emit("import", path);
    });
    child.on("exit", () => {
      this.#child = undefined;
      if (!this.#restarting && !this.#isStopped) console.error("The server has ended. Save a file to start it again.");
    });
    this.emit("start");
  }

  changed(path: string): void {
    // One that has failed may be waiting for a file that it could not import.
    if (this.#isStopped || (this.#child && !this.#imports.has(resolve(path)))) return;
    this.#restarting ??= this.#restart();
  }

  async stop(): Promise<void> {
    this.#isStopped = true;
    await this.#end();
  }

  /** Waits until the newest code listens. Gives nothing if that takes too long. */
  async connect(): Promise<Socket | undefined> {
    for (const deadline = performance.now() + PATIENCE_MILLIS; performance.now() < deadline;) {
      await this.#restarting;
      const socket = connect({ host: HOST, port: this.#port, noDelay: true });
      try {
        await once(socket, "connect");
        return socket;
      } catch {
        await sleep(RETRY_MILLIS);
      }
    }
    return undefined;
  }

  async #restart(): Promise<void> {
    console.log(`Restarting ${this.#file}`);
    await Promise.all([this.#end(), sleep(SETTLE_MILLIS)]);
    this.#restarting = undefined;
    if (!this.#isStopped) this.start();
  }

  async #end(): Promise<void> {
    const child = this.#child;
    if (!child) return;
    if (child.connected) child.disconnect();
    const timer = setTimeout(() => {
      console.error(`The server is killed, since it has not stopped in ${STOP_MILLIS} ms. Is a loop endless?`);
      child.kill("SIGKILL");
    }, STOP_MILLIS);
    await once(child, "exit");
    clearTimeout(timer);
  }
}
