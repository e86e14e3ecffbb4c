import type { TestContext } from "node:test";
import type { ClientOptions, ReconnectingInfo } from "tickwire";
import { virtualClock } from "./clock.ts";
import { openClient } from "./fake-socket.ts";
import { hex, packet } from "./packets.ts";

/** An open client on fake sockets, in virtual time. `retry` lets the announced wait pass, and returns the new socket. */
export async function timedClient(t: TestContext, options: Partial<ClientOptions> = {}) {
  const clock = virtualClock(t);
  const rig = await openClient(t, options);
  const retries: ReconnectingInfo[] = [];
  rig.client.on("reconnecting", (info) => retries.push(info));
  function retry() {
    clock.advance(retries.at(-1).delay);
    return rig.sockets.at(-1);
  }
  return { ...rig, clock, retries, retry };
}

/** One message of empty packets, as a fake socket records it. */
export const batch = (...cmds: number[]) => cmds.map((cmd) => hex(packet(cmd))).join("");

/** A message for each empty packet. */
export const singly = (...cmds: number[]) => cmds.map((cmd) => batch(cmd));

/** The error codes of "close" or "reconnecting" events. */
export const causes = (endings) => endings.map(({ error }) => error?.code);
