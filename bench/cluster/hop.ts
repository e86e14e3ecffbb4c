// What the hop through a second node costs in CPU time, delay and memory.
import { setTimeout as sleep } from "node:timers/promises";
import { type Lap, race } from "../lab/race.ts";
import { HERTZ, playRelay, SEATS, UPDATES_PER_LANE } from "../lab/relay-load.ts";
import type { ServerProcess } from "../lab/server-process.ts";
import { until } from "../lab/until.ts";
import { clients } from "../peers/clients.ts";
import type { Pair } from "./pair.ts";

const SPLITS_PER_LAP = 10;
const IDLE_ROOMS = 84;
/** How many idle players are forwarded when memory is read. */
export const IDLE_FORWARDED = IDLE_ROOMS * (SEATS - 1);

/** Plays the relay load both ways. `sent` is what the owner sends one player in a second. */
export async function relayCost({ owner, forwarder }: Pair) {
  const lane = { join: clients.tickwire, server: owner };
  const [direct, forwarded] = await playRelay([
    { ...lane, label: "on the owner" },
    { ...lane, label: "forwarded", forwarder },
  ]);
  if (!direct || !forwarded) throw new Error("a lane was not played");
  const rate = async (metric: string) => (await owner.metric(metric)) / ((2 * UPDATES_PER_LANE) / HERTZ);
  const sent = { bytes: await rate("sent_bytes_total"), messages: await rate("sent_messages_total") };
  return { direct, forwarded, sent };
}

/** A lap of attempts, each of which returns its own time. */
function lapOf(attempt: () => Promise<number>): () => Promise<Lap> {
  return async () => {
    const splits: number[] = [];
    while (splits.length < SPLITS_PER_LAP) splits.push(await attempt());
    return { millis: splits.reduce((sum, split) => sum + split), checksum: splits.length, splits };
  };
}

/** One player sends a number and the other returns it, with both on the owner or both forwarded. */
export async function roundTrips({ owner, forwarder, enter }: Pair) {
  async function rally(via: ServerProcess, room: string) {
    let serial = 0;
    let isBack: ((serial: number) => void) | undefined;
    const founder = await enter(owner, room);
    const asker = await enter(via, room, { onBody: (body) => isBack?.(body.getUint8(0)) });
    const answerer = await enter(via, room, {
      onBody: (body) => answerer.send(Uint8Array.of(body.getUint8(0)).buffer),
    });
    founder.close();
    return lapOf(async () => {
      serial = (serial + 1) % 256;
      const start = performance.now();
      const answer = await new Promise<number>((resolve) => {
        isBack = resolve;
        asker.send(Uint8Array.of(serial).buffer);
      });
      if (answer !== serial) throw new Error(`packet ${serial} came back as ${answer}`);
      return performance.now() - start;
    });
  }
  return race({ "on the owner": await rally(owner, "near"), forwarded: await rally(forwarder, "far") }, SPLITS_PER_LAP);
}

/** The time until a new client is seated in a running room. */
export async function joinTimes({ owner, forwarder, enter }: Pair, lone: ServerProcess) {
  for (const server of [lone, owner]) await enter(server, "lobby");
  const visit = (via: ServerProcess) =>
    lapOf(async () => {
      const start = performance.now();
      const player = await enter(via, "lobby");
      const millis = performance.now() - start;
      player.close();
      // The leave must not be timed with the next join.
      await sleep(1);
      return millis;
    });
  const ways = { "on a lone server": visit(lone), "on the owner": visit(owner), forwarded: visit(forwarder) };
  return race(ways, SPLITS_PER_LAP);
}

/** The KiB that an idle player adds to each node of a fresh pair. */
export async function idleMemory({ owner, forwarder, enter }: Pair) {
  async function fill(room: string) {
    let heard = 0;
    const how = { onBody: () => heard++ };
    const players = [await enter(owner, room, how)];
    while (players.length < SEATS) players.push(await enter(forwarder, room, how));
    return async () => {
      for (const player of players) player.send(new ArrayBuffer(1));
      await until(`the packets of ${room}`, () => heard === SEATS * (SEATS - 1));
    };
  }
  async function addRooms(prefix: string, count: number) {
    const greetings = [];
    while (greetings.length < count) greetings.push(await fill(`${prefix}-${greetings.length}`));
    await Promise.all(greetings.map((greet) => greet()));
    return Promise.all([owner.residentKiB(), forwarder.residentKiB()]);
  }

  // The first room pays for whatever a node sets up once.
  const before = await addRooms("first", 1);
  const after = await addRooms("room", IDLE_ROOMS);
  const carried = await forwarder.metric("forwarded");
  if (carried !== IDLE_FORWARDED + SEATS - 1) throw new Error(`${carried} players were forwarded at the reading`);
  return {
    owner: (after[0].asIs - before[0].asIs) / (IDLE_ROOMS * SEATS),
    forwarder: (after[1].asIs - before[1].asIs) / IDLE_FORWARDED,
  };
}
