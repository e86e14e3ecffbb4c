// What joins, leaves, resumes and running rooms cost Redis.
import { setTimeout as sleep } from "node:timers/promises";
import { startProxy } from "../../tests/support/proxy.ts";
import { SEATS } from "../lab/relay-load.ts";
import { until } from "../lab/until.ts";
import type { Player } from "../peers/clients.ts";
import type { Pair } from "./pair.ts";
import { idleCycle, usedMemory, workPerEvent } from "./redis-meter.ts";

const ROOMS = 10;
const GUESTS = ROOMS * (SEATS - 1);
/** How many rooms run when their renewal is measured. */
export const MANY_ROOMS = 1000;
/** An owner reports changes that come together in one call, which would flatter the figures. */
const APART_MS = 2;

/** Each room keeps its first player throughout, so that every renewal is the same work and can be subtracted. */
export async function directoryCost({ redis, owner, forwarder, enter }: Pair) {
  for (let room = 0; room < ROOMS; room++) await enter(owner, `room-${room}`);
  const idle = await idleCycle(redis, 1);
  const measure = (act: () => Promise<void>) => workPerEvent(redis, idle, GUESTS, act);

  const guests: Player[] = [];
  const named = () => `room-${guests.length % ROOMS}`;
  async function arrive(join: () => Promise<Player>) {
    while (guests.push(await join()) < GUESTS) await sleep(APART_MS);
  }
  async function depart(apartMillis = 0) {
    for (const guest of guests.splice(0)) {
      guest.close();
      if (apartMillis > 0) await sleep(apartMillis);
    }
    await until("the guests to leave", async () => (await owner.metric("connections")) === ROOMS);
  }

  const direct = await measure(() => arrive(() => enter(owner, named())));
  await depart();
  const forwarded = await measure(() => arrive(() => enter(forwarder, named())));
  await depart();
  const matched = await measure(() => arrive(() => enter(forwarder, "")));
  const leave = await measure(() => depart(APART_MS));

  const link = await startProxy(forwarder.url);
  let resume;
  try {
    await arrive(() => enter({ url: `ws://${link.address}` }, named(), { resume: true }));
    resume = await measure(async () => {
      link.cut();
      await until("every resume", async () => (await owner.metric("resumes_total")) === GUESTS);
    });
    await depart();
  } finally {
    await link.stop();
  }

  const bytesBefore = usedMemory(redis);
  for (let room = ROOMS; room < MANY_ROOMS; room++) await enter(owner, `room-${room}`);
  const renewalMicros = (await idleCycle(redis, 2)).micros / MANY_ROOMS;
  const roomBytes = (usedMemory(redis) - bytesBefore) / (MANY_ROOMS - ROOMS);
  return { direct, forwarded, matched, leave, resume, renewalMicros, roomBytes };
}
