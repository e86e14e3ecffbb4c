// Playwright keeps its pages visible and awake, so tests of a page's life speak the DevTools protocol themselves.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { WebSocket } from "ws";
import { findChromium, QUIET_FLAGS } from "./chromium.ts";
import { until } from "./clock.ts";

/** Starts headless Chromium, whose tabs hide and freeze as a player's do. */
export async function launchTabs() {
  const profile = await mkdtemp(join(tmpdir(), "tickwire-"));
  const flags = ["--headless", "--no-sandbox", "--remote-debugging-port=0", `--user-data-dir=${profile}`];
  const child = spawn(findChromium(), [...flags, ...QUIET_FLAGS, "about:blank"], {
    stdio: ["ignore", "ignore", "pipe"],
  });
  process.once("exit", () => child.kill());
  const socket = await new Promise<WebSocket>((resolve, reject) => {
    child.once("exit", () => reject(new Error("Chromium ended before it listened")));
    createInterface({ input: child.stderr }).on("line", (line) => {
      const address = /^DevTools listening on (\S+)/.exec(line)?.[1];
      if (address) resolve(new WebSocket(address));
    });
  });
  await once(socket, "open");

  const calls = [];
  socket.on("message", (data: Buffer) => {
    const { id, result, error } = JSON.parse(data.toString());
    if (error) calls[id].reject(new Error(error.message));
    else calls[id]?.resolve(result);
  });
  function call(method: string, params = {}, sessionId?: string) {
    const id = calls.push(Promise.withResolvers()) - 1;
    socket.send(JSON.stringify({ id, method, params, sessionId }));
    return calls[id].promise;
  }

  /** Opens a tab in front of the others. */
  async function open(url: string) {
    const { targetId } = await call("Target.createTarget", { url: "about:blank" });
    const { sessionId } = await call("Target.attachToTarget", { targetId, flatten: true });
    const send = (method: string, params = {}) => call(method, params, sessionId);
    async function run(script: (argument) => unknown, argument?: unknown) {
      const expression = `(${script.toString()})(${JSON.stringify(argument)})`;
      const outcome = await send("Runtime.evaluate", { expression, awaitPromise: true, returnByValue: true });
      if (outcome.exceptionDetails) throw new Error(outcome.exceptionDetails.exception.description);
      return outcome.result.value;
    }
    await send("Page.navigate", { url });
    await until(() => run(() => location.protocol === "http:" && document.readyState === "complete"));
    return { send, run, close: () => call("Target.closeTarget", { targetId }) };
  }

  async function stop() {
    socket.terminate();
    child.kill();
    await once(child, "exit");
    await rm(profile, { recursive: true, force: true, maxRetries: 10 });
  }
  return { open, stop };
}
