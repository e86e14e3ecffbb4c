import { spawn } from "node:child_process";
import { once } from "node:events";
import { connect } from "node:net";
import { until } from "./clock.ts";

/** Starts a program of the system and waits until it listens on `port`. The result ends it. */
export async function startDaemon(program: string, args: string[], port: number): Promise<() => Promise<void>> {
  const child = spawn(program, args, { stdio: ["ignore", "ignore", "inherit"] });
  const kill = () => child.kill("SIGKILL");
  const gone = once(child, "close").finally(() => process.off("exit", kill));
  process.once("exit", kill);
  await Promise.race([
    until(() => isListening(port)),
    gone.then(() => Promise.reject(new Error(`${program} ended before it listened`))),
  ]);
  return async () => {
    kill();
    await gone;
  };
}

async function isListening(port: number): Promise<boolean> {
  const socket = connect(port, "127.0.0.1");
  const [outcome] = await Promise.allSettled([once(socket, "connect")]);
  socket.destroy();
  return outcome.status === "fulfilled";
}
