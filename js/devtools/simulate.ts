import type { ArrayBufferSocket, SocketLike } from "../client/options.ts";
import { checkKeys, fail } from "./error.ts";
import type { Path } from "./lane.ts";
import { SimulatedSocket } from "./simulated-socket.ts";

/** What a simulated network is like, in each direction. */
export interface Conditions {
  /** The one-way delay in milliseconds, so a round trip takes twice as long: 0 by default. */
  latency: number;
  /** How many milliseconds each message's delay may be above or below `latency`: 0 by default. */
  jitter: number;
  /** Bytes per second: `Infinity` by default. */
  bandwidth: number;
}

/** What a simulated network is made with. */
export interface SimulateOptions extends Partial<Conditions> {
  /** An integer. The same seed draws the same delays: 1 by default. */
  seed?: number;
  /** Makes the real sockets: the platform's `WebSocket` by default. */
  socket?: (url: string, protocols: string[]) => SocketLike | ArrayBufferSocket;
}

/** A value for a client's `socket` option, with its controls. Each condition can also be assigned. */
export interface Network extends Conditions {
  /** Makes a socket that runs under these conditions. The client calls it. */
  (url: string, protocols: string[]): SocketLike;
  /** Whether a stall is on. */
  readonly stalled: boolean;
  /** Changes the conditions that are given. Messages in flight keep their delay. */
  set(conditions: Partial<Conditions>): void;
  /** Holds all traffic and loses none, for `millis` or else until {@link Network.unstall}. */
  stall(millis?: number): void;
  /** Ends a stall. */
  unstall(): void;
  /** Breaks every socket, and loses what is on its way. New sockets connect as usual. */
  cut(): void;
}

const MAX_MILLIS = 3_600_000;
const RANGES = { latency: [0, MAX_MILLIS], jitter: [0, MAX_MILLIS], bandwidth: [1, Infinity] } as const;
const CONDITIONS = Object.keys(RANGES) as (keyof Conditions)[];

const openWebSocket = (url: string, protocols: string[]): SocketLike => new WebSocket(url, protocols);

const isWithin = (value: unknown, min: number, max: number): boolean =>
  typeof value === "number" && value >= min && value <= max;

/** Numbers from -1 to 1: a counter in golden-ratio steps, through MurmurHash3's finalizer. */
function seededNoise(seed: number): () => number {
  let counter = seed | 0;
  return () => {
    let bits = (counter = (counter + 0x9e3779b9) | 0);
    for (const factor of [0x85ebca6b, 0xc2b2ae35]) bits = Math.imul(bits ^ (bits >>> 16), factor);
    return (bits ^ (bits >>> 16)) / 2 ** 31;
  };
}

/** A slow network between a client and any server. Order is kept, as on TCP. */
export function simulate(options: SimulateOptions = {}): Network {
  checkKeys(options, [...CONDITIONS, "seed", "socket"], "simulate");
  const { seed = 1, socket: openReal = openWebSocket, ...initial } = options;
  if (!Number.isInteger(seed)) fail("BAD_OPTION", "seed must be an integer");
  if (typeof openReal !== "function") fail("BAD_OPTION", "socket must be a function");

  const conditions: Conditions = { latency: 0, jitter: 0, bandwidth: Infinity };
  const sockets = new Set<SimulatedSocket>();
  let stalled = false;
  let stallTimer: ReturnType<typeof setTimeout> | undefined;

  // Each direction has its own numbers, so that traffic in one does not change the other's delays.
  const path = (noise: () => number): Path => ({
    stalled: () => stalled,
    bytesPerMilli: () => conditions.bandwidth / 1000,
    delay: () => Math.max(0, conditions.latency + conditions.jitter * noise()),
  });
  const [up, down] = [path(seededNoise(seed)), path(seededNoise(~seed))];

  function change(apply: () => unknown): void {
    const lanes = [...sockets].flatMap((socket) => socket.lanes);
    for (const lane of lanes) lane.transmit();
    apply();
    for (const lane of lanes) lane.schedule();
  }

  function set(changes: Partial<Conditions>): void {
    checkKeys(changes, CONDITIONS, "set");
    const next = { ...conditions };
    for (const name of CONDITIONS) {
      const [min, max] = RANGES[name];
      next[name] = changes[name] ?? next[name];
      if (!isWithin(next[name], min, max)) fail("BAD_OPTION", `${name} must be a number from ${min} to ${max}`);
    }
    change(() => Object.assign(conditions, next));
  }

  function unstall(): void {
    clearTimeout(stallTimer);
    change(() => (stalled = false));
  }

  function stall(millis?: number): void {
    if (millis !== undefined && !isWithin(millis, 0, MAX_MILLIS)) {
      fail("BAD_ARGUMENT", `a stall must last from 0 to ${MAX_MILLIS} ms`);
    }
    clearTimeout(stallTimer);
    change(() => (stalled = true));
    if (millis !== undefined) stallTimer = setTimeout(unstall, millis);
  }

  function cut(): void {
    for (const socket of [...sockets]) socket.cut();
  }

  function open(url: string, protocols: string[]): SocketLike {
    const socket: SimulatedSocket = new SimulatedSocket(openReal(url, protocols), up, down, () => {
      sockets.delete(socket);
    });
    sockets.add(socket);
    return socket;
  }

  set(initial);
  for (const name of CONDITIONS) {
    Object.defineProperty(open, name, { get: () => conditions[name], set: (value: number) => set({ [name]: value }) });
  }
  Object.defineProperty(open, "stalled", { get: () => stalled });
  return Object.assign(open, { set, stall, unstall, cut }) as Network;
}
