// Whether the client's wasm grows with use, on real sockets to an echo server.
import type { Lab } from "../lab/lab.ts";
import type { Figure, Report } from "../lab/report.ts";

const PACKETS = 1_000_000;
const CYCLES = 1000;
const BURST = 500;
/** Ten packets. A message for each would take minutes, and larger batches would hide a leak for each message. */
const BATCH_BYTES = 200;
const CMD = 700;

/** Linear memory, and the table in which the wasm keeps its references to JS objects. */
interface Footprint {
  bytes: number;
  slots: number;
}

/** A table grows a thousand slots at a time, so its length would hide a leak. */
function occupiedSlots(table: WebAssembly.Table): number {
  return Array.from({ length: table.length }, (_, index): unknown => table.get(index)).filter(Boolean).length;
}

/** The package exposes neither its memory nor its tables, so they are taken as it instantiates. */
async function loadWatched() {
  let exported: unknown[] = [];
  WebAssembly.instantiate = new Proxy(WebAssembly.instantiate, {
    async apply(instantiate, _, args) {
      const made = (await Reflect.apply(instantiate, WebAssembly, args)) as
        WebAssembly.Instance | WebAssembly.WebAssemblyInstantiatedSource;
      exported = Object.values(("instance" in made ? made.instance : made).exports);
      return made;
    },
  });
  const { init, Client } = await import("tickwire");
  await init();
  const memory = exported.find((item) => item instanceof WebAssembly.Memory);
  const tables = exported.filter((item) => item instanceof WebAssembly.Table);
  if (!memory || tables.length === 0) throw new Error("init() instantiated no module with a memory and a table");

  /** Connects a client whose `echo` sends numbered packets and waits until all are back, in order. */
  async function connect() {
    const client = new Client({ url: `ws://${location.host}/echo`, flush: "microtask", maxBatch: BATCH_BYTES });
    await client.connect();
    const echo = (count: number) =>
      new Promise<void>((resolve, reject) => {
        let next = 0;
        client.handle(CMD, (r) => {
          if (r.readInt() !== next++) reject(new Error(`packet ${next - 1} did not come back in its turn`));
          if (next < count) return;
          client.unhandle(CMD);
          resolve();
        });
        for (let n = 0; n < count; n++) {
          const accepted = client.send(CMD, (w) => w.writeInt(n).writeFloat(1).writeFloat(2).writeFloat(3));
          if (!accepted) throw new Error(`packet ${n} was refused`);
        }
      });
    return { client, echo };
  }

  const footprint = (): Footprint => ({
    bytes: memory.buffer.byteLength,
    slots: tables.reduce((sum, table) => sum + occupiedSlots(table), 0),
  });

  /** The footprint after a warm-up of 1%, in which buffers reach their working size, and after `times` more steps. */
  async function watch(times: number, step: () => Promise<void>): Promise<[Footprint, Footprint]> {
    for (let i = 0; i < times / 100; i++) await step();
    const before = footprint();
    for (let i = 0; i < times; i++) await step();
    return [before, footprint()];
  }

  return { connect, watch };
}

/** One client sends and receives every packet. */
export async function manyPackets() {
  const { connect, watch } = await loadWatched();
  const { echo } = await connect();
  return () => watch(PACKETS / BURST, () => echo(BURST));
}

/** Each client connects, exchanges a packet and is destroyed, with a handler and a listener still in place. */
export async function manyClients() {
  const { connect, watch } = await loadWatched();
  return () =>
    watch(CYCLES, async () => {
      const { client, echo } = await connect();
      await echo(1);
      client.handle(CMD, (r) => r.readInt());
      client.on("error", console.error);
      client.destroy();
    });
}

/** Any growth after the warm-up misses the target. */
export default async function memory(lab: Lab): Promise<Report> {
  const workloads = [
    [`${PACKETS.toLocaleString("en")} packets each way`, manyPackets],
    [`${CYCLES.toLocaleString("en")} create-connect-destroy cycles`, manyClients],
  ] as const;
  const figures: Figure[] = [];
  for (const [label, task] of workloads) {
    const run = await lab.start(task);
    const [before, after] = await run();
    const growth = (what: string, unit: keyof Footprint): Figure => ({
      label: `${label}: ${what}`,
      measured: `${before[unit]} to ${after[unit]} ${unit}`,
      score: { value: after[unit] - before[unit], unit: ` ${unit} more`, atMost: 0 },
    });
    figures.push(growth("wasm memory", "bytes"), growth("JS references", "slots"));
  }
  return { figures };
}
