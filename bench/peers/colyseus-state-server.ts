// A world as Colyseus's state, with quantised types, and views that a grid fills. Its argument is the workload, as JSON.
import { createServer } from "node:http";
import { type Client, Room, Server } from "@colyseus/core";
import { Encoder, schema, StateView, t } from "@colyseus/schema";
import { WebSocketTransport } from "@colyseus/ws-transport";
import { announce } from "./announce.ts";
import { RADIUS, World, type Workload } from "./world.ts";

/** As far as tickwire keeps a thing in view. */
const REACH = RADIUS * 1.1;

const workload = JSON.parse(process.argv[2] ?? "") as Workload;
const columns = Math.ceil(workload.side / REACH) + 2;
Encoder.BUFFER_SIZE = 4 << 20;

const coordinate = () => t.quantized({ min: 0, max: workload.side, bits: 16 });
const Thing = schema(
  {
    x: coordinate(),
    y: coordinate(),
    heading: t.angle({ bits: 8 }),
    hp: t.uint8(),
    score: t.number(),
    name: t.string(),
  },
  "Thing",
);
const State = schema({ tick: t.uint8(), things: workload.players ? t.map(Thing).view() : t.map(Thing) }, "State");

type Body = World["bodies"][number];
const cellOf = ({ x, y }: Body): number => (Math.floor(y / REACH) + 1) * columns + Math.floor(x / REACH) + 1;
const sharedOf = (body: Body): InstanceType<typeof Thing> => body.shared as unknown as InstanceType<typeof Thing>;

class Things extends Room {
  override state = new State({ tick: 0 });
  readonly #world = new World(workload, {
    add: (id, values) => {
      const thing = new Thing(values);
      this.state.things.set(String(id), thing);
      return thing;
    },
    remove: (id) => this.state.things.delete(String(id)),
  });
  readonly #viewers: { avatar: Body; view: StateView; seen: Map<Body, number> }[] = [];
  #pass = 0;

  override onCreate(): void {
    this.patchRate = null;
    this.onMessage("step", () => {
      this.#world.step();
      this.state.tick++;
      if (workload.players) this.#look(this.#viewers);
      this.broadcastPatch();
    });
  }

  override onJoin(client: Client, { index }: { index: number }): void {
    if (!workload.players) return;
    client.view = new StateView();
    this.#viewers.push({ avatar: this.#world.bodies[index] as Body, view: client.view, seen: new Map() });
    this.#look(this.#viewers.slice(-1));
  }

  #look(viewers: { avatar: Body; view: StateView; seen: Map<Body, number> }[]): void {
    const [grid, pass] = [Array.from({ length: columns ** 2 }, (): Body[] => []), ++this.#pass];
    for (const body of this.#world.bodies) grid[cellOf(body)]?.push(body);
    for (const { avatar, view, seen } of viewers) {
      for (let i = 0; i < 9; i++) {
        for (const body of grid[cellOf(avatar) + (Math.floor(i / 3) - 1) * columns + (i % 3) - 1] as Body[]) {
          const squared = (body.x - avatar.x) ** 2 + (body.y - avatar.y) ** 2;
          if (squared > REACH ** 2) continue;
          const isSeen = seen.has(body);
          if (!isSeen && squared > RADIUS ** 2) continue;
          if (!isSeen) view.add(sharedOf(body));
          seen.set(body, pass);
        }
      }
      seen.forEach((last, body) => {
        if (last === pass) return;
        seen.delete(body);
        if (this.state.things.has(String(body.id))) view.remove(sharedOf(body));
      });
    }
  }
}

const http = createServer();
const transport = new WebSocketTransport({ server: http, pingInterval: 20_000 });
const server = new Server({ transport, greet: false, gracefullyShutdown: false });
server.define("things", Things);
await server.listen(0, "127.0.0.1");
announce(http);
