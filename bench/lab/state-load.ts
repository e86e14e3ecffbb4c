// Plays a world on a real server, tick by tick, and checks what each client has decoded.
import { Things } from "../peers/state-protocol.ts";
import { RADIUS, STEP, storeIn, World, type Thing, type Workload } from "../peers/world.ts";
import type { Lab } from "./lab.ts";
import type { ServerProcess } from "./server-process.ts";
import { SocketMeter } from "./socket-meter.ts";
import { until } from "./until.ts";

interface Guest {
  state(): { tick: number; things: Iterable<[number | string, Thing]> | undefined } | undefined;
  step(): void;
  leave(): Promise<unknown>;
}

export interface Contender {
  label: string;
  program: string;
  join: (url: string, index: number) => Promise<Guest>;
}

export const TICKWIRE: Contender = {
  label: "tickwire",
  program: "bench/peers/state-server.ts",
  async join(url, index) {
    const { Lobby } = await import("tickwire/rooms");
    const room = await new Lobby(Things, { url }).join("world", { index }, { create: true });
    return { state: () => room.state, step: () => room.send("step"), leave: () => room.leave() };
  },
};

export const COLYSEUS: Contender = {
  label: "Colyseus",
  program: "bench/peers/colyseus-state-server.ts",
  async join(url, index) {
    const { Client } = await import("@colyseus/sdk");
    const room = await new Client(url).joinOrCreate<ReturnType<Guest["state"]>>("things", { index });
    return { state: () => room.state, step: () => room.send("step"), leave: () => room.leave() };
  },
};

/** How many watch a world in which everyone sees all. */
const WATCHERS = 10;

export class Session {
  readonly server: ServerProcess;
  readonly guests: Guest[] = [];
  readonly meter = new SocketMeter();
  readonly #workload: Workload;
  readonly #things = new Map<number, Thing>();
  readonly #world: World;
  #tick = 0;

  static async start(lab: Lab, { program, join }: Contender, workload: Workload): Promise<Session> {
    const session = new Session(await lab.serve([program, JSON.stringify(workload)]), workload);
    for (let index = 0; index < (workload.players || WATCHERS); index++) {
      session.guests.push(await join(session.server.url, index));
    }
    await session.#arrival();
    return session;
  }

  private constructor(server: ServerProcess, workload: Workload) {
    this.server = server;
    this.#workload = workload;
    this.#world = new World(workload, storeIn(this.#things));
  }

  /** `meanwhile` runs after the server has been asked, and before any client reads. */
  async tick(meanwhile?: () => void): Promise<void> {
    this.guests[0]?.step();
    await new Promise(setImmediate);
    meanwhile?.();
    this.#world.step();
    this.#tick++;
    await this.#arrival();
  }

  /** Throws unless each client has what it should see, to within the rounding, and nothing else. */
  check(): void {
    this.guests.forEach((guest, index) => {
      const seen = new Map([...(guest.state()?.things ?? [])].map(([id, thing]) => [Number(id), thing]));
      const centre = this.#things.get(index) as Thing;
      for (const [id, thing] of this.#things) {
        const distance = this.#workload.players ? Math.hypot(thing.x - centre.x, thing.y - centre.y) : 0;
        const copy = seen.get(id);
        const isRight = copy ? distance <= RADIUS * 1.1 && isClose(copy, thing) : distance > RADIUS;
        if (!isRight) throw new Error(`client ${index} has ${JSON.stringify(copy)} for ${JSON.stringify(thing)}`);
        seen.delete(id);
      }
      if (seen.size > 0) throw new Error(`client ${index} has ${seen.size} things that are gone`);
    });
  }

  async stop(): Promise<void> {
    this.meter.stop();
    await Promise.all(this.guests.map((guest) => guest.leave()));
    await this.server.stop();
  }

  #arrival(): Promise<void> {
    return until("a tick", () => this.guests.every((guest) => guest.state()?.tick === this.#tick));
  }
}

function isClose(a: Thing, b: Thing): boolean {
  const isNear = Math.max(Math.abs(a.x - b.x), Math.abs(a.y - b.y)) <= STEP * 0.51;
  const isAligned = Math.cos(a.heading - b.heading) >= Math.cos(Math.PI / 255);
  return isNear && isAligned && a.hp === b.hp && a.score === b.score && a.name === b.name;
}
