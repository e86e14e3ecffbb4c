import type { Server } from "node:http";
import type { AddressInfo } from "node:net";

/** Tells the lab where a peer's server listens, and collects garbage whenever the lab is about to read its memory. */
export function announcePort(port: number): void {
  process.on("SIGUSR2", () => gc?.({ type: "major", execution: "sync", flavor: "last-resort" }));
  console.log(`listening on http://127.0.0.1:${port}`);
}

/** The same for a server of Node's own. */
export function announce(http: Server): void {
  announcePort((http.address() as AddressInfo).port);
}
