import { once } from "node:events";
import { type AddressInfo, connect, createServer, type Socket } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

/** A bad network between a client and a server. */
export interface Proxy {
  /** `127.0.0.1:PORT` */
  address: string;
  /** The target's `ws://` address, path included, by way of the proxy. */
  url: string;
  /** How many connections have come, refused ones included. */
  readonly connections: number;
  /** Resets each new connection. Those that are open go on. */
  refuse: () => void;
  /** Stops reading in both directions, so that the senders' buffers fill. Nothing is lost. */
  stall: () => void;
  /** Lets each direction of each connection carry this many bytes a second. */
  throttle: (bytesASecond: number) => void;
  /** Discards all that the open connections carry, their endings too, for good. New ones pass. */
  swallow: () => void;
  /** Resets the open connections. New ones pass. */
  cut: () => void;
  /** Resets only the clients' ends. After `swallow`, the server hears nothing of it. */
  cutClients: () => void;
  /** Resets each of the next connections in place of passing on its nth chunk, both directions counted. */
  cutAtChunks: (...nths: number[]) => void;
  /** Ends `refuse` and `stall`. */
  restore: () => void;
  stop: () => Promise<void>;
}

/** Starts a TCP proxy, on a free loopback port, to the loopback port of a `ws://` or `http://` address. */
export async function startProxy(target: string): Promise<Proxy> {
  const { port, pathname, search } = new URL(target);
  const sockets = new Set<Socket>();
  const swallowed = new WeakSet<Socket>();
  const clients = new WeakSet<Socket>();
  const fatalChunks: number[] = [];
  let [connections, refusing, stalled, rate] = [0, false, false, Infinity];

  function reset(socket: Socket) {
    // Node cannot reset a socket that is already shutting down.
    if (socket.readyState === "open") socket.resetAndDestroy();
    else socket.destroy();
  }

  async function trickle(bytes: Buffer, to: Socket) {
    const step = rate / 100;
    for (let at = 0; at < bytes.length && to.writable; at += step) {
      to.write(bytes.subarray(at, at + step));
      await sleep(10);
    }
  }

  function forward(from: Socket, to: Socket, life: { chunks: number }) {
    sockets.add(from);
    let trickling = Promise.resolve();
    from.on("data", (chunk) => {
      if (--life.chunks <= 0) [from, to].forEach(reset);
      else if (rate < Infinity) trickling = trickling.then(() => trickle(chunk as Buffer, to));
      else if (!swallowed.has(from)) to.write(chunk);
    });
    from.on("error", () => from.destroy());
    from.on("close", () => {
      sockets.delete(from);
      if (!swallowed.has(from)) to.end();
    });
    if (stalled) from.pause();
  }

  const server = createServer({ noDelay: true }, (near) => {
    connections++;
    if (refusing) return void near.resetAndDestroy();
    const far = connect({ host: "127.0.0.1", port: Number(port), noDelay: true });
    const life = { chunks: fatalChunks.shift() ?? Infinity };
    clients.add(near);
    forward(near, far, life);
    forward(far, near, life);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const address = `127.0.0.1:${(server.address() as AddressInfo).port}`;

  return {
    address,
    url: `ws://${address}${pathname}${search}`,
    get connections() {
      return connections;
    },
    refuse() {
      refusing = true;
    },
    stall() {
      stalled = true;
      for (const socket of sockets) socket.pause();
    },
    throttle(bytesASecond) {
      rate = bytesASecond;
    },
    swallow() {
      for (const socket of sockets) swallowed.add(socket);
    },
    cut() {
      sockets.forEach(reset);
    },
    cutClients() {
      for (const socket of sockets) if (clients.has(socket)) reset(socket);
    },
    cutAtChunks(...nths) {
      fatalChunks.push(...nths);
    },
    restore() {
      refusing = stalled = false;
      for (const socket of sockets) socket.resume();
    },
    async stop() {
      for (const socket of sockets) socket.destroy();
      await once(server.close(), "close");
    },
  };
}
