// What it costs to receive a packet of an int and three floats, from the socket's event to the end of the handler.
import { FakeSocket } from "../lab/fake-socket.ts";
import type { Lab } from "../lab/lab.ts";
import { type Lap, race, type Timing } from "../lab/race.ts";
import { type Figure, perPacket, type Report } from "../lab/report.ts";

const FIRST_CMD = 700;
const PACKET_BYTES = 20;
const MESSAGES = 256;

interface Load {
  commands: number;
  packetsPerMessage: number;
  /** How often a lap receives the messages. */
  passes: number;
}

/** One command lets the JIT inline the handler, and a mix of four does not. 3.05 is half of what 0.1.0 scores. */
const LANES = [
  { label: "64 packets, 1 command", commands: 1, packetsPerMessage: 64, passes: 64, js: 1.5, rust: 1 },
  { label: "64 packets, 4 commands", commands: 4, packetsPerMessage: 64, passes: 64, js: 1.5, rust: 1 },
  { label: "1 packet, 4 commands", commands: 4, packetsPerMessage: 1, passes: 256, js: 3.05, rust: undefined },
];

/** The nth packet. Its floats are exact in 32 bits, so that sums do not depend on rounding. */
function packetAt(n: number, commands: number) {
  return { kind: (Math.imul(n, 0x9e3779b1) >>> 16) % commands, id: n - 5000, x: n / 4, y: -n / 8, z: (n % 97) / 2 };
}

function expectedChecksum({ commands, packetsPerMessage, passes }: Load): number {
  let sum = 0;
  for (let n = 0; n < MESSAGES * packetsPerMessage; n++) {
    const { kind, id, x, y, z } = packetAt(n, commands);
    sum += (kind + 1) * id + x + y + z;
  }
  return sum * passes;
}

function encodeMessage(index: number, { commands, packetsPerMessage }: Load): ArrayBuffer {
  const view = new DataView(new ArrayBuffer(packetsPerMessage * PACKET_BYTES));
  for (let i = 0; i < packetsPerMessage; i++) {
    const { kind, id, x, y, z } = packetAt(index * packetsPerMessage + i, commands);
    const at = i * PACKET_BYTES;
    view.setUint16(at, PACKET_BYTES);
    view.setUint16(at + 2, FIRST_CMD + kind);
    view.setInt32(at + 4, id);
    [x, y, z].forEach((value, axis) => view.setFloat32(at + 8 + 4 * axis, value));
  }
  return view.buffer;
}

function laps(socket: FakeSocket, load: Load, takeSum: () => number): () => Lap {
  const events = Array.from(
    { length: MESSAGES },
    (_, index) => new MessageEvent("message", { data: encodeMessage(index, load) }),
  );
  return () => {
    const start = performance.now();
    for (let pass = 0; pass < load.passes; pass++) for (const event of events) socket.onmessage?.(event);
    return { millis: performance.now() - start, checksum: takeSum() };
  };
}

type Handler = (body: { readInt(): number; readFloat(): number }) => void;

/** The game's handlers, the same for every JS contender. They are distinct functions, as a game's are. */
function game(commands: number) {
  const total = { sum: 0 };
  const handlers: Handler[] = [
    (r) => void (total.sum += r.readInt() + r.readFloat() + r.readFloat() + r.readFloat()),
    (r) => void (total.sum += 2 * r.readInt() + r.readFloat() + r.readFloat() + r.readFloat()),
    (r) => void (total.sum += 3 * r.readInt() + r.readFloat() + r.readFloat() + r.readFloat()),
    (r) => void (total.sum += 4 * r.readInt() + r.readFloat() + r.readFloat() + r.readFloat()),
  ];
  return {
    handlers: new Map(handlers.slice(0, commands).map((handler, kind) => [FIRST_CMD + kind, handler])),
    takeSum: () => {
      const { sum } = total;
      total.sum = 0;
      return sum;
    },
  };
}

class Cursor {
  readonly #view: DataView;
  readonly #end: number;
  #at: number;

  constructor(view: DataView, start: number, end: number) {
    this.#view = view;
    this.#at = start;
    this.#end = end;
  }

  readInt(): number {
    return this.#view.getInt32(this.#advance(4));
  }

  readFloat(): number {
    return this.#view.getFloat32(this.#advance(4));
  }

  #advance(bytes: number): number {
    const at = this.#at;
    if (at + bytes > this.#end) throw new RangeError("read past the end of the packet");
    this.#at = at + bytes;
    return at;
  }
}

function handWrittenLoop(load: Load, cursorOver: (message: DataView, start: number, end: number) => Cursor) {
  const { handlers, takeSum } = game(load.commands);
  const socket = new FakeSocket();
  socket.onmessage = ({ data }) => {
    const message = new DataView(data);
    const size = data.byteLength;
    for (let at = 0; at < size;) {
      const end = at + message.getUint16(at);
      if (end < at + 4 || end > size) throw new RangeError("bad packet length");
      handlers.get(message.getUint16(at + 2))?.(cursorOver(message, at + 4, end));
      at = end;
    }
  };
  return laps(socket, load, takeSum);
}

/** The baseline: one DataView a message, and for each packet a bounds-checked cursor into it. */
export function handWritten(load: Load) {
  return handWrittenLoop(load, (message, start, end) => new Cursor(message, start, end));
}

/** For comparison: each cursor has a DataView of its own, as with a ByteArray for each packet. */
export function viewPerPacket(load: Load) {
  return handWrittenLoop(
    load,
    (message, start, end) => new Cursor(new DataView(message.buffer, start, end - start), 0, end - start),
  );
}

/** The built package, through its public API. */
export async function jsApi(load: Load) {
  const { init, Client } = await import("tickwire");
  await init();
  const { handlers, takeSum } = game(load.commands);
  const socket = new FakeSocket();
  const client = new Client({ url: "ws://127.0.0.1/unused", socket: () => socket.dial() });
  for (const [cmd, handler] of handlers) client.handle(cmd, handler);
  await client.connect();
  return laps(socket, load, takeSum);
}

interface RustGame {
  default(): Promise<unknown>;
  Game: new (socket: FakeSocket, firstCmd: number, commands: number) => { take_sum(): number };
}

/** The same game in Rust: bench/rust-handler. */
export async function rustHandler(load: Load) {
  const path = "/target/bench/rust_handler.js";
  const wasm = (await import(path)) as RustGame;
  await wasm.default();
  const socket = new FakeSocket();
  const rustGame = new wasm.Game(socket.dial(), FIRST_CMD, load.commands);
  await new Promise((resolve) => setTimeout(resolve));
  return laps(socket, load, () => rustGame.take_sum());
}

/** Races the contenders in each lane. */
export default async function receive(lab: Lab): Promise<Report> {
  const figures: Figure[] = [];
  for (const { label: lane, js, rust, ...load } of LANES) {
    const contenders = {
      handWritten: await lab.start(handWritten, load),
      viewPerPacket: await lab.start(viewPerPacket, load),
      jsApi: await lab.start(jsApi, load),
      rustHandler: await lab.start(rustHandler, load),
    };
    const times = await race(contenders, expectedChecksum(load));
    const figure = (label: string, timing: Timing, atMost?: number): Figure => ({
      label: `${lane}: ${label}`,
      ...perPacket(timing, times.handWritten, MESSAGES * load.packetsPerMessage * load.passes, atMost),
    });
    figures.push(
      figure("hand-written", times.handWritten),
      figure("hand-written, a DataView a packet", times.viewPerPacket),
      figure("tickwire, JS handler", times.jsApi, js),
      figure("tickwire, Rust handler", times.rustHandler, rust),
    );
  }
  return { figures };
}
