// What survives cut connections. A player on a bad link shares a relay room with a witness on a good one.
import { setTimeout as sleep } from "node:timers/promises";
import { startProxy } from "../../tests/support/proxy.ts";
import { startLongLink } from "../lab/distant-echo.ts";
import type { Lab } from "../lab/lab.ts";
import { fixed, type Report } from "../lab/report.ts";
import type { Program } from "../lab/server-process.ts";
import { until } from "../lab/until.ts";
import { clients, type Join } from "../peers/clients.ts";
import { servers } from "../peers/servers.ts";

const CUTS = 20;
const MESSAGES = 4000;
const BODY_BYTES = 16;
const SEND_EVERY_MS = 5;
/** Of the 200 messages that go each way for a cut, these many go before the link dies, and before its ends are told. */
const [DIES_AT, RESET_AT] = [100, 110];
/** What has not arrived after this long a silence is lost. */
const QUIET_MS = 3000;
const ROUND_TRIP_MS = 50;
const RATE_MS = 3000;

interface Contender {
  label: string;
  server: Program;
  join: Join;
}

const OURS: Contender = {
  label: "tickwire, resume",
  server: [...servers.tickwireRelay, "--max-packet-rate", "1000000", "--max-byte-rate", "100000000"],
  join: clients.tickwireResuming,
};
const PEERS: Contender[] = [
  { label: "Colyseus", server: servers.colyseus, join: clients.colyseusReconnecting },
  { label: "Socket.IO", server: servers.socketIo, join: clients.socketIo },
  { label: "Socket.IO, with recovery", server: servers.socketIoRecovering, join: clients.socketIoRetrying },
  { label: "partysocket", server: servers.ws, join: clients.partysocket },
];

function numbered(n: number): ArrayBuffer {
  return new Uint32Array([n, ~n, 3 * n, ~(3 * n)]).buffer;
}

/** What arrived in one direction. A damaged message ends the benchmark. */
class Tally {
  readonly seen = new Set<number>();
  duplicated = 0;
  reordered = 0;
  lastAt = 0;
  #highest = -1;

  readonly onBody = ({ buffer, byteOffset, byteLength }: DataView): void => {
    const body = Buffer.from(buffer, byteOffset, byteLength);
    const n = body.readUInt32LE();
    if (byteLength !== BODY_BYTES || !body.equals(Buffer.from(numbered(n)))) throw new Error(`message ${n} is damaged`);
    if (this.seen.has(n)) this.duplicated++;
    else if (n < this.#highest) this.reordered++;
    this.seen.add(n);
    this.#highest = Math.max(this.#highest, n);
    this.lastAt = performance.now();
  };
}

/** Seats a player who comes by way of `link`, and a witness who goes straight to the server. */
async function meet(join: Join, server: string, link: string, name: string) {
  const [up, down, opened] = [new Tally(), new Tally(), { times: 0 }];
  const witness = await join({ url: server, kind: "relay", name, onBody: up.onBody });
  const player = await join({ url: link, kind: "relay", name, onBody: down.onBody, onOpen: () => opened.times++ });
  return { up, down, opened, witness, player, leave: () => [player, witness].forEach((one) => one.close()) };
}

async function survive({ label, join }: Contender, server: string) {
  const proxy = await startProxy(server);
  const { up, down, opened, witness, player, leave } = await meet(join, server, `ws://${proxy.address}`, "cuts");
  try {
    for (let n = 0; n < MESSAGES; n++) {
      const step = n % (MESSAGES / CUTS);
      if (step === DIES_AT) proxy.swallow();
      if (step === RESET_AT) proxy.cut();
      player.send(numbered(n));
      witness.send(numbered(n));
      await sleep(SEND_EVERY_MS);
      // Each cut must hit a live connection.
      const cuts = ((n + 1) * CUTS) / MESSAGES;
      if (Number.isInteger(cuts)) await until(`${label} to reconnect`, () => opened.times > cuts);
    }
    await until(`${label} to fall quiet`, () => performance.now() - Math.max(up.lastAt, down.lastAt) > QUIET_MS);
    const [lostUp, lostDown] = [MESSAGES - up.seen.size, MESSAGES - down.seen.size];
    return { lostUp, lostDown, duplicated: up.duplicated + down.duplicated, reordered: up.reordered + down.reordered };
  } finally {
    leave();
    await proxy.stop();
  }
}

/** Messages a second from the player, who sends them all at once, and again when the witness could have answered. */
async function distantRate({ label, join }: Contender, server: string): Promise<number> {
  const link = await startLongLink(server, ROUND_TRIP_MS);
  const { up, player, leave } = await meet(join, server, link.url, "distant");
  try {
    const start = performance.now();
    const isOver = () => performance.now() - start > RATE_MS;
    for (let sent = 0; !isOver();) {
      for (let i = 0; i < MESSAGES; i++) player.send(numbered(sent++));
      await until(`the messages of ${label}`, () => up.seen.size === sent || isOver());
      if (!isOver()) await sleep(ROUND_TRIP_MS / 2);
    }
    if (up.duplicated + up.reordered > 0) throw new Error(`${label} repeated or reordered messages on a sound link`);
    return (up.seen.size * 1000) / (performance.now() - start);
  } finally {
    leave();
    link.stop();
  }
}

async function measure(lab: Lab) {
  const lanes = [];
  for (const contender of [OURS, ...PEERS]) lanes.push({ ...contender, url: (await lab.serve(contender.server)).url });
  // The cuts take time but little work, so all go through them at once. Rates are measured one at a time.
  const survivors = await Promise.all(lanes.map(async (lane) => ({ ...lane, ...(await survive(lane, lane.url)) })));
  const rows = [];
  for (const lane of survivors) rows.push({ ...lane, rate: await distantRate(lane, lane.url) });
  return rows;
}

/** tickwire may lose, repeat and reorder nothing. */
export default async function loss(lab: Lab): Promise<Report> {
  // Colyseus narrates every reconnect.
  const { info } = console;
  console.info = () => undefined;
  const rows = await measure(lab).finally(() => (console.info = info));
  return {
    table: rows.map(({ label, lostUp, lostDown, duplicated, reordered, rate }) => ({
      contender: label,
      "lost upstream": fixed(lostUp),
      "lost downstream": fixed(lostDown),
      duplicated: fixed(duplicated),
      "out of order": fixed(reordered),
      [`messages a second at ${ROUND_TRIP_MS} ms`]: fixed(rate),
    })),
    figures: rows
      .filter(({ label }) => label === OURS.label)
      .map(({ label, lostUp, lostDown, duplicated, reordered }) => ({
        label: `${label}: lost, duplicated or out of order`,
        measured: `${CUTS} cuts, ${fixed(MESSAGES)} messages each way`,
        score: { value: lostUp + lostDown + duplicated + reordered, unit: "", atMost: 0 },
      })),
    charts: [
      {
        title: `${CUTS} cut connections`,
        caption: `messages lost or duplicated, of ${fixed(2 * MESSAGES)}; less is better`,
        decimals: 0,
        bars: rows.map(({ label, lostUp, lostDown, duplicated }) => ({ label, value: lostUp + lostDown + duplicated })),
      },
    ],
  };
}
