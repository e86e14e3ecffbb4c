// What a typed message costs over hand-written reads, both through the client, from the socket's event to the handler's end.
import type { Client } from "tickwire";
import { FakeSocket } from "../lab/fake-socket.ts";
import type { Lab } from "../lab/lab.ts";
import { race, type Timing } from "../lab/race.ts";
import { type Figure, perPacket, type Report } from "../lab/report.ts";

const FIRST_CMD = 700;
const PACKETS_PER_MESSAGE = 64;
const MESSAGES = 256;
const PASSES = 32;
const PACKETS = PACKETS_PER_MESSAGE * MESSAGES;

/** How many types arrive, and how many others were decoded before them. */
interface Mix {
  types: number;
  others: number;
}

const MIXES: Mix[] = [
  { types: 1, others: 0 },
  { types: 4, others: 0 },
  { types: 4, others: 16 },
];

/** The nth packet: an int and three floats that are exact in 32 bits. */
function nth(n: number, types: number) {
  return { kind: (Math.imul(n, 0x9e3779b1) >>> 16) % types, int: n - 5000, floats: [n / 4, -n / 8, (n % 97) / 2] };
}

const total = { sum: 0 };

/** Connects a client to a stand-in for the network, and returns the lap that feeds it. */
async function feed(types: number, register: (client: Client) => void) {
  const { init, Client, Writer } = await import("tickwire");
  await init();
  const socket = new FakeSocket();
  const client = new Client({ url: "ws://127.0.0.1/unused", socket: () => socket.dial() });
  register(client);
  await client.connect();

  const events = Array.from({ length: MESSAGES }, (_, index) => {
    const writer = new Writer();
    for (let i = 0; i < PACKETS_PER_MESSAGE; i++) {
      const { kind, int, floats } = nth(index * PACKETS_PER_MESSAGE + i, types);
      writer
        .writeShort(20)
        .writeShort(FIRST_CMD + kind)
        .writeInt(int);
      for (const float of floats) writer.writeFloat(float);
    }
    return new MessageEvent("message", { data: writer.toBytes().buffer });
  });
  return () => {
    total.sum = 0;
    const start = performance.now();
    for (let pass = 0; pass < PASSES; pass++) for (const event of events) socket.onmessage?.(event);
    return { millis: performance.now() - start, checksum: total.sum };
  };
}

/** The baseline: each handler reads its fields itself, and builds no object. */
export function handWrittenReads(types: number) {
  return feed(types, (client) => {
    client.handle(
      FIRST_CMD + 0,
      (r) => void (total.sum += 1 * r.readInt() + r.readFloat() + r.readFloat() + r.readFloat()),
    );
    client.handle(
      FIRST_CMD + 1,
      (r) => void (total.sum += 2 * r.readInt() + r.readFloat() + r.readFloat() + r.readFloat()),
    );
    client.handle(
      FIRST_CMD + 2,
      (r) => void (total.sum += 3 * r.readInt() + r.readFloat() + r.readFloat() + r.readFloat()),
    );
    client.handle(
      FIRST_CMD + 3,
      (r) => void (total.sum += 4 * r.readInt() + r.readFloat() + r.readFloat() + r.readFloat()),
    );
  });
}

/** The same packets as declared messages. Their fields have different names, as a game's have. */
export async function typedMessages({ types, others }: Mix) {
  const { message, Reader } = await import("tickwire");
  // A game has more shapes than an engine specialises one place in the code for, even if few of them are frequent.
  for (let other = 0; other < others; other++) {
    const Other = message("Other", other, { [`field${other}`]: "u8" });
    for (let i = 0; i < 100; i++) Other.read(new Reader(Uint8Array.of(i)));
  }
  return feed(types, (client) => {
    const Move = message("Move", FIRST_CMD + 0, { id: "i32", x: "f32", y: "f32", z: "f32" });
    client.handle(Move, (m) => void (total.sum += 1 * m.id + m.x + m.y + m.z));
    const Aim = message("Aim", FIRST_CMD + 1, { unit: "i32", yaw: "f32", pitch: "f32", roll: "f32" });
    client.handle(Aim, (m) => void (total.sum += 2 * m.unit + m.yaw + m.pitch + m.roll));
    const Hit = message("Hit", FIRST_CMD + 2, { target: "i32", damage: "f32", push: "f32", stun: "f32" });
    client.handle(Hit, (m) => void (total.sum += 3 * m.target + m.damage + m.push + m.stun));
    const Tint = message("Tint", FIRST_CMD + 3, { sprite: "i32", red: "f32", green: "f32", blue: "f32" });
    client.handle(Tint, (m) => void (total.sum += 4 * m.sprite + m.red + m.green + m.blue));
  });
}

/** Races the two in each mix of message types. */
export default async function typed(lab: Lab): Promise<Report> {
  const figures: Figure[] = [];
  for (const { types, others } of MIXES) {
    let checksum = 0;
    for (let n = 0; n < PACKETS; n++) {
      const { kind, int, floats } = nth(n, types);
      checksum += PASSES * floats.reduce((sum, float) => sum + float, (kind + 1) * int);
    }
    const contenders = {
      byHand: await lab.start(handWrittenReads, types),
      typed: await lab.start(typedMessages, { types, others }),
    };
    const times = await race(contenders, checksum);
    const row = (label: string, time: Timing, atMost?: number): Figure => ({
      label: `${types} of ${4 + others} types: ${label}`,
      ...perPacket(time, times.byHand, PACKETS * PASSES, atMost),
    });
    figures.push(row("hand-written reads", times.byHand), row("typed message", times.typed, 2));
  }
  return { figures };
}
