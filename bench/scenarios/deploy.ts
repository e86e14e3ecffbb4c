// How soon everyone plays again when the server of examples/cards is replaced in mid-round.
import { Lobby, type Room } from "tickwire/rooms";
import { Eights, SEATS } from "../../examples/cards/src/shared.ts";
import type { Lab } from "../lab/lab.ts";
import { fixed, type Figure, type Report } from "../lab/report.ts";
import { percentile } from "../lab/statistics.ts";
import { temporaryStore } from "../peers/store.ts";

/** The target is for the last. All players run in this one process. */
const CROWDS = [250, 1000];
const AT_ONCE = 50;

type Table = Room<typeof Eights>;

async function deal(lobby: Lobby<typeof Eights>): Promise<Table[]> {
  const host = await lobby.create({ name: "host" });
  const guests = await Promise.all(Array.from({ length: SEATS - 1 }, () => lobby.join(host.code, { name: "guest" })));
  await Promise.all([host, ...guests].map((player) => player.request("ready", { on: true })));
  return [host, ...guests];
}

async function replace(lab: Lab, rooms: number): Promise<Figure[]> {
  const program = ["bench/peers/cards-server.ts", temporaryStore()] as const;
  const old = await lab.serve(program);
  const [lobby, players] = [new Lobby(Eights, { url: old.url }), [] as Table[]];
  while (players.length < rooms * SEATS)
    players.push(...(await Promise.all(Array.from({ length: AT_ONCE }, () => deal(lobby)))).flat());
  let rejoins = 0;
  for (const player of players) player.on("rejoin", () => rejoins++);

  const signalled = performance.now();
  await old.stop("SIGTERM");
  const stopped = performance.now();
  // Each is playing again when the room has answered a request that they made during the outage.
  const answers = players.map((player) => player.request("ready", { on: true }).then(() => performance.now()));
  const next = await lab.serve([...program, new URL(old.url).port]);
  const [listening, ownStart, serverStart] = [performance.now(), process.cpuUsage(), next.threadSeconds()];
  const waits = (await Promise.all(answers)).map((time) => time - listening);
  const { user, system } = process.cpuUsage(ownStart);
  const cpu = `${fixed(next.threadSeconds() - serverStart, 1)} s of CPU in the server, ${fixed((user + system) / 1e6, 1)} s in the players`;
  const isWhole = players.every(({ state }) => state.phase === "playing" && state.players.size === SEATS);
  for (const { client } of players) client.close();
  await next.stop();
  const label = (what: string): string => `${fixed(rooms)} rooms: ${what}`;
  return [
    { label: label("saving and stopping"), measured: `${fixed(stopped - signalled)} ms` },
    {
      label: label("from listening until all play"),
      measured: `half after ${fixed(percentile(waits, 50))} ms; ${cpu}`,
      score: { value: Math.max(...waits) / 1000, unit: " s", atMost: rooms === CROWDS.at(-1) ? 3 : undefined },
    },
    {
      label: label("sessions that were lost"),
      measured: isWhole ? "every round goes on" : "a round was lost",
      score: { value: rejoins + Number(!isWhole), unit: "", atMost: 0 },
    },
  ];
}

export default async function deploy(lab: Lab): Promise<Report> {
  const figures = [];
  for (const rooms of CROWDS) figures.push(...(await replace(lab, rooms)));
  return { figures };
}
