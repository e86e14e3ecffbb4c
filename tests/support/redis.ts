import { execFileSync } from "node:child_process";
import { tmpdir } from "node:os";
import { startDaemon } from "./daemon.ts";
import { freePort } from "./free-port.ts";

/** A Redis that keeps nothing on disk. */
export interface RunningRedis {
  /** `redis://127.0.0.1:PORT` */
  url: string;
  /** What `redis-cli` prints for this command. */
  ask: (...command: string[]) => string;
  stop: () => Promise<void>;
  /** After `stop`, starts it again on the same port, empty. */
  start: () => Promise<void>;
}

/** Starts `redis-server` on a free loopback port. */
export async function startRedis(more: string[] = []): Promise<RunningRedis> {
  const port = await freePort();
  const flags = ["--bind", "127.0.0.1", "--port", `${port}`, "--save", "", "--dir", tmpdir(), ...more];
  const start = () => startDaemon("redis-server", flags, port);
  let stop = await start();
  return {
    url: `redis://127.0.0.1:${port}`,
    ask: (...command) => execFileSync("redis-cli", ["-p", `${port}`, ...command], { encoding: "utf8" }).trim(),
    stop: () => stop(),
    async start() {
      stop = await start();
    },
  };
}
