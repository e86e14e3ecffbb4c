import { spawn } from "node:child_process";
import { once } from "node:events";
import { createInterface } from "node:readline";
import type { TestContext } from "node:test";

/** Runs a Vite's dev server in a game until the test ends, and gives its address. */
export function startVite(t: TestContext, game: string, vite: string): Promise<string> {
  const server = spawn("node", [vite, "--host", "127.0.0.1", "--port", "0"], {
    cwd: game,
    env: { ...process.env, NO_COLOR: "1" },
    stdio: ["pipe", "pipe", "inherit"],
  });
  const gone = once(server, "close");
  t.after(() => (server.kill(), gone));
  return new Promise((resolve, reject) => {
    gone.then(() => reject(new Error("Vite ended before it listened")));
    createInterface({ input: server.stdout }).on("line", (line) => {
      const address = /http:\/\/[\d.:]+/.exec(line);
      if (address) resolve(address[0]);
    });
  });
}
