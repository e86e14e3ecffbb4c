// The `tickwire` command.
import { loadAddon } from "../server/addon.ts";
import { dev } from "./dev/index.ts";
import { load } from "./load.ts";
import { create } from "./new.ts";
import { readManifest } from "./package.ts";

const USAGE = `Usage: tickwire COMMAND

  new DIR [--template starter|cards|shooter]    Write a game that works into an empty folder
  dev [SERVER_FILE] [--port N] [--host]         Run a game's server and page, and follow their changes
  load BOT_FILE --url URL [--players N] [--seconds S]
                                                Play a game's bot against a server, and report how it went
  serve [FLAGS]                                 Run relay rooms; see serve --help
  gateway --to HOST:PORT [FLAGS]                Let browsers reach a TCP game server; see gateway --help`;

/** It takes this thread until it has stopped. */
function runRust(argv: string[]): number {
  const addon = loadAddon();
  // Node's own handlers would end the process before the program had said goodbye to its players.
  for (const signal of ["SIGTERM", "SIGINT"]) process.on(signal, () => undefined);
  return addon.runCommand(["tickwire", ...argv]);
}

async function run([command, ...args]: string[]): Promise<number> {
  if (command === "serve" || command === "gateway") return runRust([command, ...args]);
  if (command === "--version" || command === "-V") {
    console.log(readManifest().version);
    return 0;
  }
  if (command === "help" || [command, ...args].some((arg) => arg === "--help" || arg === "-h")) {
    console.log(USAGE);
    return 0;
  }
  if (command === "new") return create(args);
  if (command === "dev") return dev(args);
  if (command === "load") return load(args);
  console.error(command === undefined ? USAGE : `error: there is no command ${JSON.stringify(command)}\n\n${USAGE}`);
  return 2;
}

try {
  process.exitCode = await run(process.argv.slice(2));
} catch (error) {
  // A mistake of the user's has a code. Anything else comes from their game, or is ours, and needs its stack.
  const { code, message } = error as NodeJS.ErrnoException;
  console.error(typeof code === "string" ? `error: ${message}` : error);
  process.exitCode = 1;
}
// A bot's timers would keep it running. What is written to a pipe leaves first.
process.stdout.write("", () => process.stderr.write("", () => process.exit()));
