// `tickwire dev`: the game's server, behind the game's own Vite.
import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { createServer, type AddressInfo } from "node:net";
import { dirname, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { fail } from "../../codec/error.ts";
import { GameServer, HOST } from "./game-server.ts";
import { plugin } from "./plugin.ts";

const STORE = "**/.tickwire/**";
const PID_FILE = ".tickwire/dev.pid";

interface Vite {
  resolveConfig(config: object, command: "serve"): Promise<{ server: { fs: { deny: string[] } } }>;
  createServer(config: object): Promise<{ listen(): Promise<unknown>; printUrls(): void }>;
}

export async function dev(args: string[]): Promise<number> {
  const { file, ...address } = parse(args);
  const vite = await importVite();
  claimFolder();
  const [port, adminPort] = await freePorts();
  Object.assign(process.env, { TICKWIRE_DEV: "1", HOST, PORT: port, ADMIN_PORT: adminPort });
  const game = new GameServer(file, port);

  // The store changes every second, and holds all that the game hides. A list of our own would replace Vite's.
  const { deny } = (await vite.resolveConfig({ configFile: false }, "serve")).server.fs;
  const server = { ...address, watch: { ignored: [STORE] }, fs: { deny: [...deny, STORE] } };
  const page = await vite.createServer({ clearScreen: false, plugins: [plugin(game)], server });
  await page.listen();
  const stopping = untilStopped();
  game.start();
  console.log();
  page.printUrls();
  console.log(`  ➜  Monitor: http://${HOST}:${adminPort}/\n`);

  await stopping;
  await game.stop();
  return 0;
}

function parse(args: string[]): { file: string; host?: string; port?: number } {
  // As for Vite, --host may come with an address or without.
  const isBare = (index: number): boolean => !/^(localhost|[\d.]+|[\da-f]*:[\da-f:]*)$/i.test(args[index + 1] ?? "");
  const { values, positionals } = parseArgs({
    args: args.map((arg, index) => (arg === "--host" && isBare(index) ? "--host=0.0.0.0" : arg)),
    options: { host: { type: "string" }, port: { type: "string" } },
    allowPositionals: true,
  });
  const [{ host, port }, [file = "src/server.ts"]] = [values, positionals];
  if (port !== undefined && !(/^\d+$/.test(port) && Number(port) < 65536))
    fail("BAD_ARGUMENT", "--port takes a whole number up to 65535");
  if (!existsSync(file))
    fail("BAD_ARGUMENT", `there is no ${file}: run this in a game's folder, or name its server's file`);
  return { file, host, port: port === undefined ? undefined : Number(port) };
}

/** A second server would wait for the store, behind addresses that look fine. */
function claimFolder(): void {
  const other = existsSync(PID_FILE) ? Number(readFileSync(PID_FILE, "utf8")) : 0;
  if (other > 0 && other !== process.pid && isRunning(other))
    fail("INIT_FAILED", `tickwire dev runs in this folder already, as process ${other}. If not, delete ${PID_FILE}`);
  mkdirSync(dirname(PID_FILE), { recursive: true, mode: 0o700 });
  writeFileSync(PID_FILE, `${process.pid}`);
  process.on("exit", () => rmSync(PID_FILE, { force: true }));
}

function isRunning(pid: number): boolean {
  try {
    return process.kill(pid, 0);
  } catch {
    return false;
  }
}

function untilStopped(): Promise<unknown> {
  // Vite would exit on SIGTERM, before the rooms are saved.
  process.removeAllListeners("SIGTERM");
  return new Promise((resolve) => {
    for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, resolve);
    // A signal to npm ends only the shell that it ran this with.
    const parent = process.ppid;
    if (process.env.npm_lifecycle_event) setInterval(() => process.ppid !== parent && resolve(undefined), 500);
  });
}

async function importVite(): Promise<Vite> {
  let path;
  try {
    path = createRequire(resolve("package.json")).resolve("vite");
  } catch {
    fail("INIT_FAILED", "the page is served by the game's own Vite, which is not there: run npm install");
  }
  return (await import(pathToFileURL(path).href)) as Vite;
}

async function freePorts(): Promise<[number, number]> {
  const probes = [createServer().listen(0, HOST), createServer().listen(0, HOST)];
  await Promise.all(probes.map((probe) => once(probe, "listening")));
  const ports = probes.map((probe) => (probe.address() as AddressInfo).port);
  await Promise.all(probes.map((probe) => once(probe.close(), "close")));
  return ports as [number, number];
}
