import { spawn } from "node:child_process";
import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { createInterface } from "node:readline";
import type { TestContext } from "node:test";
import { refusedUrl } from "./ws-server.ts";

/** Serves TCP behind the real websockify, on loopback, until the test ends. Returns the WebSocket address. */
export async function serveBridged(t: TestContext, onConnection: (socket: Socket) => void): Promise<string> {
  const server = createServer({ noDelay: true }, (socket) => {
    t.after(() => socket.destroy());
    onConnection(socket.on("error", () => socket.destroy()));
  });
  t.after(() => server.close());
  await once(server.listen(0, "127.0.0.1"), "listening");

  // websockify does not say which port 0 became.
  const url = await refusedUrl();
  const target = `127.0.0.1:${(server.address() as AddressInfo).port}`;
  const bridge = spawn("websockify", [new URL(url).host, target], { stdio: ["ignore", "ignore", "pipe"] });
  t.after(() => bridge.kill());
  await new Promise((resolve, reject) => {
    bridge.once("error", (cause) => reject(new Error("cannot start websockify: run scripts/setup", { cause })));
    bridge.once("exit", (code) => reject(new Error(`websockify ended with ${code}`)));
    createInterface({ input: bridge.stderr }).on("line", (line) => line.includes("proxying from") && resolve(line));
  });
  return url;
}
