// The three engines under WebDriver, which leaves their caches and timers as a player has them.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import quiet from "../../../webdriver.json" with { type: "json" };
import { findChromium } from "../../support/chromium.ts";
import { startDaemon } from "../../support/daemon.ts";
import { freePort } from "../../support/free-port.ts";

const ENGINES = {
  Chromium: {
    driver: "chromedriver",
    capabilities: () => ({
      "goog:chromeOptions": {
        binary: findChromium(),
        args: ["--headless", ...quiet["goog:chromeOptions"].args, ...(process.getuid() === 0 ? ["--no-sandbox"] : [])],
      },
    }),
  },
  Firefox: {
    driver: "geckodriver",
    flags: ["--log", "fatal", "--websocket-port", "0"],
    capabilities: () => ({
      "moz:firefoxOptions": {
        args: ["--headless"],
        prefs: { ...quiet["moz:firefoxOptions"].prefs, "network.websocket.delay-failed-reconnects": true },
      },
    }),
  },
  WebKit: { driver: "WebKitWebDriver", needsDisplay: true, capabilities: () => ({}) },
};

export type Engine = keyof typeof ENGINES;
export const engines = Object.keys(ENGINES) as Engine[];

async function startDisplay() {
  const xvfb = spawn("Xvfb", ["-displayfd", "1", "-nolisten", "tcp"], { stdio: ["ignore", "pipe", "ignore"] });
  process.once("exit", () => xvfb.kill());
  const [number] = await once(xvfb.stdout, "data", { signal: AbortSignal.timeout(20_000) });
  return { name: `:${String(number).trim()}`, stop: () => xvfb.kill() };
}

/** Starts a browser with one tab. */
export async function launch(engine: Engine) {
  const { driver, flags = [], needsDisplay, capabilities } = ENGINES[engine];
  const display = needsDisplay ? await startDisplay() : undefined;
  const [port, home] = await Promise.all([freePort(), mkdtemp(join(tmpdir(), "tickwire-"))]);
  const env = [`HOME=${home}`, `TMPDIR=${home}`, ...(display ? [`DISPLAY=${display.name}`, "NO_AT_BRIDGE=1"] : [])];
  const stopDriver = await startDaemon("env", [...env, driver, `--port=${port}`, ...flags], port);

  async function call(method: string, path: string, body?: object) {
    const request = { method, headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
    const response = await fetch(`http://127.0.0.1:${port}/session${path}`, request);
    const { value } = await response.json();
    if (!response.ok) throw new Error(`${engine}: ${value.error}: ${value.message}`);
    return value;
  }
  async function cleanUp() {
    await stopDriver();
    display?.stop();
    await rm(home, { recursive: true, force: true, maxRetries: 10 });
  }
  const alwaysMatch = { ...capabilities(), timeouts: { script: 60_000 } };
  const session = await call("POST", "", { capabilities: { alwaysMatch } }).catch(async (error) => {
    await cleanUp();
    throw error;
  });
  const command = (name: string, body = {}) => call("POST", `/${session.sessionId}/${name}`, body);

  return {
    version: session.capabilities.browserVersion as string,
    goTo: (url: string) => command("url", { url }),
    goBack: () => command("back"),
    /** Calls the function in the page, and waits for its result. */
    run(script: (...args) => unknown, ...args: unknown[]) {
      // Through the page's `eval`, since Firefox gives a driver's script globals of its own.
      const source = `(${script.toString()})(...${JSON.stringify(args)})`;
      return command("execute/sync", { script: "return window.eval(arguments[0])", args: [source] });
    },
    stop: () => call("DELETE", `/${session.sessionId}`).finally(cleanUp),
  };
}
