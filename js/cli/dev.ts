// `tickwire dev`: the game's server under `node --watch`, behind the game's own Vite.
import { spawn } from "node:child_process";
import { once, type EventEmitter } from "node:events";
import { existsSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { createRequire } from "node:module";
import { connect, createServer, type AddressInfo, type Socket } from "node:net";
import { resolve } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { fail } from "../codec/error.ts";

const HOST = "127.0.0.1";
/** Node waits 200 ms after a change before it stops the server. A page that is back sooner would meet the old one. */
const SETTLE_MILLIS = 400;
const RETRY_MILLIS = 50;
/** Under a client's timeout for connecting. */
const PATIENCE_MILLIS = 7000;

interface Vite {
  createServer(config: object): Promise<{ listen(): Promise<unknown>; printUrls(): void }>;
}

export async function dev(args: string[]): Promise<number> {
  const options = { host: { type: "boolean" }, port: { type: "string" } } as const;
  const {
    values,
    positionals: [file = "src/server.ts"],
  } = parseArgs({ args, options, allowPositionals: true });
  if (!existsSync(file))
    fail("BAD_ARGUMENT", `there is no ${file}: run this in a game's folder, or name its server's file`);
  const [port, adminPort] = await freePorts();
  // Vite's configuration reads them too, to pass on routes of the game's own.
  Object.assign(process.env, { TICKWIRE_DEV: "1", HOST, PORT: port, ADMIN_PORT: adminPort });

  let changedAt = -Infinity;
  const passRooms = {
    name: "tickwire",
    configureServer({ httpServer, watcher }: { httpServer: EventEmitter; watcher: EventEmitter }): void {
      watcher.on("change", () => (changedAt = performance.now()));
      httpServer.on("upgrade", (request: IncomingMessage, page: Socket, head: Buffer) => {
        if (request.url?.startsWith("/rooms/")) void pass(request, page, head, port, changedAt + SETTLE_MILLIS);
      });
    },
  };
  // The store and its journal change every second.
  const server = {
    host: values.host,
    port: values.port && Number(values.port),
    watch: { ignored: ["**/.tickwire/**"] },
  };
  const vite = await (await importVite()).createServer({ clearScreen: false, plugins: [passRooms], server });
  await vite.listen();
  const game = spawn(process.execPath, ["--watch", "--watch-preserve-output", file], { stdio: "inherit" });
  console.log();
  vite.printUrls();
  console.log(`  ➜  Monitor: http://${HOST}:${adminPort}/\n`);

  // Vite would exit on SIGTERM, before the rooms are saved.
  process.removeAllListeners("SIGTERM");
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => game.kill());
  await once(game, "exit");
  return 0;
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

/** Holds a page's WebSocket until the game's server is up, which Vite's proxy would not. */
async function pass(
  request: IncomingMessage,
  page: Socket,
  head: Buffer,
  port: number,
  notBefore: number,
): Promise<void> {
  page.on("error", () => page.destroy());
  await sleep(Math.max(notBefore - performance.now(), 0));
  for (const deadline = performance.now() + PATIENCE_MILLIS; performance.now() < deadline && !page.destroyed;) {
    const game = connect({ host: HOST, port, noDelay: true });
    try {
      await once(game, "connect");
    } catch {
      await sleep(RETRY_MILLIS);
      continue;
    }
    const headers = request.rawHeaders.map((part, index) => (index % 2 === 0 ? `${part}: ` : `${part}\r\n`));
    game.write(`GET ${String(request.url)} HTTP/1.1\r\n${headers.join("")}\r\n`, "latin1");
    game.write(head);
    game.on("error", () => page.destroy());
    page.on("close", () => game.destroy());
    return void page.pipe(game).pipe(page);
  }
  page.destroy();
}
