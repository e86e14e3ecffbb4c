// How much of a server's memory an idle player takes.
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import type { Lab } from "../lab/lab.ts";
import { type Figure, fixed, type Report } from "../lab/report.ts";
import type { Program } from "../lab/server-process.ts";
import { until } from "../lab/until.ts";
import { clients, type Join, type Player } from "../peers/clients.ts";
import { servers } from "../peers/servers.ts";

const SEATS = 25;
const PLAYERS = 5000;
const MANY_PLAYERS = 15_000;
const SMALL_MESSAGES = 3;
const SMALL_BYTES = 16;
const LARGE_BYTES = 16 << 10;
const MAX_KIB = 10;
/** Growth is linear if a player costs at most this much more in the larger crowd. */
const LINEAR = 1.1;

interface Contender {
  label: string;
  server: Program;
  join: Join;
}

const OURS: Contender[] = [
  { label: "tickwire", server: servers.tickwireEcho, join: clients.tickwire },
  { label: "tickwire, resume", server: servers.tickwireEcho, join: clients.tickwireResuming },
];
const PEERS: Contender[] = [
  { label: "ws", server: servers.ws, join: clients.raw },
  { label: "Colyseus", server: servers.colyseus, join: clients.colyseus },
  { label: "Socket.IO", server: servers.socketIo, join: clients.socketIo },
];

/** An echo room full of players. */
class Room {
  readonly players: Player[] = [];
  #sent = Buffer.alloc(0);
  #intact = 0;

  async fill(join: Join, url: string, name: string): Promise<void> {
    const onBody = ({ buffer, byteOffset, byteLength }: DataView) => {
      if (this.#sent.equals(new Uint8Array(buffer, byteOffset, byteLength))) this.#intact++;
    };
    const enter = async () => this.players.push(await join({ url, kind: "echo", name, onBody }));
    // The first creates the room, so that the others do not race to.
    await enter();
    await Promise.all(Array.from({ length: SEATS - 1 }, enter));
  }

  /** Every player sends these many random bytes, and gets them back. */
  async echo(bytes: number): Promise<void> {
    [this.#sent, this.#intact] = [randomBytes(bytes), 0];
    for (const player of this.players) player.send(Uint8Array.from(this.#sent).buffer);
    await until(`the echoes of ${bytes} bytes`, () => this.#intact === SEATS);
  }
}

/** The KiB that each player adds to a fresh server: after small messages, and then after a large one if asked. */
async function measure(lab: Lab, { server: program, join }: Contender, players: number, thenLarge: boolean) {
  const server = await lab.serve(program);
  const rooms: Room[] = [];
  const addRoom = async () => {
    const room = new Room();
    await room.fill(join, server.url, `room-${rooms.push(room)}`);
    for (let i = 0; i < SMALL_MESSAGES; i++) await room.echo(SMALL_BYTES);
  };
  try {
    // The first room pays for whatever a server sets up once.
    await addRoom();
    const base = await server.residentKiB();
    const perPlayer = async () => {
      const now = await server.residentKiB();
      const share = (reading: keyof typeof now) => (now[reading] - base[reading]) / (players - SEATS);
      return { asIs: share("asIs"), collected: share("collected") };
    };
    while (rooms.length * SEATS < players) await addRoom();
    const { asIs, collected: small } = await perPlayer();
    // The last echo also shows that every player was still there at the reading.
    for (const room of rooms) await room.echo(thenLarge ? LARGE_BYTES : SMALL_BYTES);
    return { small, asIs, large: thenLarge ? (await perPlayer()).collected : NaN };
  } finally {
    for (const room of rooms) for (const player of room.players) player.close();
    await server.stop();
  }
}

/** Node has raised its own limit as far as it may, and the servers inherit that. */
function checkOpenFileLimit(): void {
  const needed = MANY_PLAYERS + 1000;
  const limit = Number(/^Max open files\s+(\d+)/m.exec(readFileSync("/proc/self/limits", "utf8"))?.[1]);
  if (limit < needed) throw new Error(`this needs ${needed} open files, and \`ulimit -Hn\` allows ${limit}`);
}

/** Measures every contender, and tickwire again with three times the players. */
export default async function connections(lab: Lab): Promise<Report> {
  checkOpenFileLimit();
  const rows = [];
  const figures: Figure[] = [];
  for (const contender of [...OURS, ...PEERS]) {
    const { label } = contender;
    const { small, asIs, large } = await measure(lab, contender, PLAYERS, true);
    const many = OURS.includes(contender) ? (await measure(lab, contender, MANY_PLAYERS, false)).small : undefined;
    rows.push({ label, small, asIs, large, many });
    if (many === undefined) continue;
    figures.push(
      {
        label: `${label}: an idle player`,
        measured: `at ${fixed(PLAYERS)}`,
        score: { value: small, unit: " KiB", atMost: MAX_KIB },
      },
      {
        label: `${label}: an idle player after one 16 KiB message`,
        measured: `at ${fixed(PLAYERS)}`,
        score: { value: large, unit: " KiB", atMost: MAX_KIB },
      },
      {
        label: `${label}: linear growth`,
        measured: `a player at ${fixed(MANY_PLAYERS)} over one at ${fixed(PLAYERS)}`,
        score: { value: many / small, unit: "×", atMost: LINEAR },
      },
    );
  }
  return {
    table: rows.map(({ label, small, asIs, large, many }) => ({
      contender: label,
      [`KiB a player at ${fixed(PLAYERS)}`]: fixed(small, 1),
      "with no forced collection": fixed(asIs, 1),
      [`at ${fixed(MANY_PLAYERS)}`]: many === undefined ? "" : fixed(many, 1),
      [`at ${fixed(PLAYERS)}, after 16 KiB each`]: fixed(large, 1),
    })),
    figures,
    charts: [
      {
        title: "Server memory",
        caption: `KiB for each of ${fixed(PLAYERS)} idle players; less is better`,
        decimals: 1,
        bars: rows.map(({ label, small }) => ({ label, value: small })),
      },
    ],
  };
}
