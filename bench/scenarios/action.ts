// How many players the room of examples/shooter holds at 20 ticks a second.
import { setTimeout as sleep } from "node:timers/promises";
import { Lobby } from "tickwire/rooms";
import { INPUT_HZ, RELOAD_MILLIS, Shooter, step, type Input } from "../../examples/shooter/src/shared.ts";
import { seeded } from "../../tests/support/seeded.ts";
import type { Lab } from "../lab/lab.ts";
import { fixed, type Report } from "../lab/report.ts";
import { SocketMeter } from "../lab/socket-meter.ts";
import { percentile } from "../lab/statistics.ts";

const CROWDS = [25, 50, 75, 100, 150, 200, 300];
const TICK_MILLIS = 50;
const [WARM_UP_MILLIS, MILLIS] = [3000, 10_000];
/** With fewer of their inputs sent, it is the bots' own process that cannot keep up. */
const FULL_LOAD = 0.97;

/** Flies at random, and fires as fast as it may. */
async function joinBot(url: string, index: number, onInput: () => void): Promise<() => Promise<void>> {
  const room = await new Lobby(Shooter, { url }).match({ name: `bot ${index}` });
  const { random } = seeded(index);
  let input: Input = { dx: 0, dy: 0, aim: 0 };
  const read = (): Input => {
    onInput();
    if (random(30) === 0) input = { dx: random(17) - 8, dy: random(17) - 8, aim: random(628) / 100 };
    return input;
  };
  room.predict("ships", room.playerId, { step, read });
  const ships = room.interpolate("ships");
  const firing = setInterval(() => {
    ships.sample();
    room.request("shoot", { aim: input.aim, rewind: true }).catch(() => undefined);
  }, RELOAD_MILLIS);
  return () => {
    clearInterval(firing);
    return room.leave();
  };
}

/** Adds bots until a tick's p99 passes its length, or the bots themselves fall behind. */
export default async function action(lab: Lab): Promise<Report> {
  const [server, meter] = [await lab.serve(["bench/peers/shooter-server.ts"]), new SocketMeter()];
  const ticks = async (): Promise<number[]> =>
    (await fetch(`${server.url.replace("ws", "http")}/ticks`)).json() as Promise<number[]>;
  const [leavers, table]: [(() => Promise<void>)[], Record<string, string>[]] = [[], []];
  let [inputs, held, limit] = [0, 0, "the largest crowd tried"];
  for (const crowd of CROWDS) {
    while (leavers.length < crowd) leavers.push(await joinBot(server.url, leavers.length, () => inputs++));
    await sleep(WARM_UP_MILLIS);
    await ticks();
    meter.reset();
    inputs = 0;
    const [start, cpu, loop] = [performance.now(), server.threadSeconds(), server.mainThreadSeconds()];
    await sleep(MILLIS);
    const seconds = (performance.now() - start) / 1000;
    const [bytes, load] = [meter.bytes / crowd / seconds, inputs / crowd / seconds / INPUT_HZ];
    const shares = [server.threadSeconds() - cpu, server.mainThreadSeconds() - loop].map(
      (it) => `${fixed((100 * it) / seconds)}%`,
    );
    const times = await ticks();
    table.push({
      players: `${crowd}`,
      "tick p50, ms": fixed(percentile(times, 50), 1),
      "tick p99, ms": fixed(percentile(times, 99), 1),
      "server's share of a core": shares[0] ?? "",
      "on the event loop": shares[1] ?? "",
      "bytes a second, to a player": fixed(bytes),
      "inputs sent": `${fixed(100 * load)}%`,
    });
    if (percentile(times, 99) > TICK_MILLIS || load < FULL_LOAD) {
      limit = load < FULL_LOAD ? "the bots' process fell behind at the next" : "ticks were late at the next";
      break;
    }
    held = crowd;
  }
  meter.stop();
  await Promise.all(leavers.map((leave) => leave()));
  return { table, figures: [{ label: "players held", measured: limit, score: { value: held, unit: "" } }] };
}
