// What checkpoints add to the CPU time of rooms that tick.
import { setTimeout as sleep } from "node:timers/promises";
import { Lobby } from "tickwire/rooms";
import type { Lab } from "../lab/lab.ts";
import { fixed, type Figure, type Report } from "../lab/report.ts";
import type { ServerProcess } from "../lab/server-process.ts";
import { Things } from "../peers/state-protocol.ts";
import { temporaryStore } from "../peers/store.ts";

const CASES = [
  { things: 100, rooms: 20 },
  { things: 100, rooms: 1 },
  { things: 10_000, rooms: 1 },
];
const PLAYERS = 4;
const [WARM_UP_MILLIS, SECONDS] = [10_000, 30];

async function fill(server: ServerProcess, rooms: number): Promise<void> {
  const lobby = new Lobby(Things, { url: server.url, shouldReconnect: () => false });
  for (let i = 0; i < rooms; i++) {
    const { code } = await lobby.create({ index: 0 });
    for (let seat = 1; seat < PLAYERS; seat++) await lobby.join(code, { index: 0 });
  }
}

/** Both servers run at once, so that whatever else the machine does falls on both. */
export default async function checkpoints(lab: Lab): Promise<Report> {
  const figures: Figure[] = [];
  for (const { things, rooms } of CASES) {
    const program = ["bench/peers/ticking-server.ts", `${things}`] as const;
    const servers = [await lab.serve(program), await lab.serve([...program, temporaryStore()])] as const;
    for (const server of servers) await fill(server, rooms);
    await sleep(WARM_UP_MILLIS);
    const [starts, saves] = [servers.map((server) => server.threadSeconds()), await servers[1].metric("saves_total")];
    await sleep(SECONDS * 1000);
    const [plain = 0, saving = 0] = servers.map(
      (it, i) => ((it.threadSeconds() - (starts[i] ?? 0)) * 1000) / SECONDS / rooms,
    );
    const interval = (SECONDS * rooms) / ((await servers[1].metric("saves_total")) - saves);
    for (const server of servers) await server.stop();
    figures.push({
      label: `${fixed(things)} things in each of ${rooms}`,
      measured: `${fixed(saving, 1)} against ${fixed(plain, 1)} ms a room and second, saved every ${fixed(interval, 1)} s`,
      score: { value: saving / plain, unit: "×", atMost: 1.1 },
    });
  }
  return { figures };
}
