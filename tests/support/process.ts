import { spawn } from "node:child_process";
import { join } from "node:path";
import { createInterface } from "node:readline";

const ROOT = join(import.meta.dirname, "../..");
const START_TIMEOUT_MS = 10_000;

/** The flags that give `tickwire-server` an admin listener on a free port. */
export const ADMIN = ["--admin", "127.0.0.1:0"] as const;

/** A server process that is listening. */
export interface RunningServer {
  /** `127.0.0.1:PORT` */
  address: string;
  /** `http://127.0.0.1:PORT` */
  url: string;
  /** `ws://127.0.0.1:PORT` */
  wsUrl: string;
  pid: number;
  /** One of tickwire's metrics, without its prefix. The server needs the flags in `ADMIN`. */
  metric: (name: string) => Promise<number>;
  /** Sends a signal that does not end it, such as SIGSTOP. */
  signal: (signal: NodeJS.Signals) => void;
  /** Ends the process and waits until it is gone. */
  stop: (signal?: NodeJS.Signals) => Promise<void>;
}

/** Runs a program until it prints where it listens. It ends with this process at the latest. */
export async function launch(program: string, args: string[], env = process.env, cwd = ROOT): Promise<RunningServer> {
  const child = spawn(program, args, { cwd, env, stdio: ["ignore", "pipe", "inherit"] });
  const gone = new Promise((resolve) => child.once("close", resolve));
  const kill = () => child.kill("SIGKILL");
  process.once("exit", kill);
  void gone.then(() => process.off("exit", kill));

  const timer = setTimeout(kill, START_TIMEOUT_MS);
  let admin: string | undefined;
  const address = await new Promise<string>((resolve, reject) => {
    child.once("error", (cause) => reject(new Error(`cannot start ${program}: run scripts/build`, { cause })));
    void gone.then(() => reject(new Error(`${program} ended, or took ${START_TIMEOUT_MS} ms, before it listened`)));
    createInterface({ input: child.stdout }).on("line", (line) => {
      const found = /listening on http:\/\/([^\s/]+)/.exec(line)?.[1];
      if (found !== undefined) resolve(found);
      admin ??= /^admin on (\S+)/.exec(line)?.[1];
    });
  }).finally(() => clearTimeout(timer));

  return {
    address,
    url: `http://${address}`,
    wsUrl: `ws://${address}`,
    pid: Number(child.pid),
    async metric(name) {
      if (admin === undefined) throw new Error(`${program} has no admin listener`);
      const page = await (await fetch(`${admin}/metrics`)).text();
      const value = new RegExp(`^tickwire_${name} (\\d+)$`, "m").exec(page)?.[1];
      if (value === undefined) throw new Error(`${program} has no metric ${name}`);
      return Number(value);
    },
    signal: (signal) => void child.kill(signal),
    async stop(signal = "SIGTERM") {
      child.kill(signal);
      await gone;
    },
  };
}

/** Starts a program of `target/release/` on a free loopback port, unless `args` has its own `--listen`. */
export function startServer(program: string, args: string[] = []): Promise<RunningServer> {
  const listen = args.includes("--listen") ? [] : ["--listen", "127.0.0.1:0"];
  return launch(join(ROOT, "target/release", program), [...args, ...listen]);
}

/** Starts the demo's server, which also serves its page. */
export const startArena = (args: string[] = []) => startServer("examples/arena", args);

/** Starts `tickwire-server serve`, whose rooms are at `/rooms/relay/NAME`. */
export const startRelay = (args: string[] = []) => startServer("tickwire-server", ["serve", ...ADMIN, ...args]);

/** Starts `tickwire-server gateway` in front of the TCP server at `target`, a `HOST:PORT`. */
export const startGateway = (target: string, args: string[] = []) =>
  startServer("tickwire-server", ["gateway", "--to", target, ...ADMIN, ...args]);
