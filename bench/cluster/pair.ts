import { randomBytes } from "node:crypto";
import { type RunningRedis, startRedis } from "../../tests/support/redis.ts";
import { SEATS } from "../lab/relay-load.ts";
import { ServerProcess } from "../lab/server-process.ts";
import { clients, type Player, type Seat } from "../peers/clients.ts";
import { servers } from "../peers/servers.ts";

/** Two nodes and their Redis. They are alike: `owner` is the one that each room's first player joins. */
export interface Pair {
  redis: RunningRedis;
  owner: ServerProcess;
  forwarder: ServerProcess;
  /** Joins a relay room by way of `url`. The player leaves when the pair ends, at the latest. */
  enter: (via: { url: string }, name: string, how?: Partial<Seat> & { resume?: boolean }) => Promise<Player>;
}

/** Takes one measurement on a fresh cluster, whose nodes get these flags. */
export async function onPair<Result>(flags: string[], measure: (pair: Pair) => Promise<Result>): Promise<Result> {
  process.env.TICKWIRE_CLUSTER_SECRET ??= randomBytes(32).toString("hex");
  await using cleanup = new AsyncDisposableStack();
  const redis = cleanup.adopt(await startRedis(), ({ stop }) => stop());
  const program = [
    ...servers.tickwireRelay,
    "--public-rooms",
    "--redis",
    redis.url,
    "--seats",
    `${SEATS}`,
    ...flags,
  ] as const;
  const startNode = async () => cleanup.adopt(await ServerProcess.start(program), (node) => node.stop());
  const enter: Pair["enter"] = async ({ url }, name, { resume = false, ...how } = {}) => {
    const join = resume ? clients.tickwireResuming : clients.tickwire;
    return cleanup.adopt(await join({ url, kind: "relay", name, onBody: () => undefined, ...how }), ({ close }) =>
      close(),
    );
  };
  return await measure({ redis, owner: await startNode(), forwarder: await startNode(), enter });
}
