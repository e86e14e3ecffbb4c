// Every contender's own client behind one face, for browsers and Node. Each loads its library on first use.

const CMD = 700;
/** Colyseus writes a small number in one byte. */
const COLYSEUS_TYPE = 1;
/** Every client waits this long before it reconnects. The defaults range from 0.2 to 3 s. */
const RECONNECT_MS = 100;

/** Where a player goes, and who hears what arrives. */
export interface Seat {
  /** The server, as `ws://HOST:PORT`. */
  url: string;
  kind: "echo" | "relay";
  /** An empty one leaves the choice to tickwire's matchmaking. */
  name: string;
  /** The view is valid only during the call. */
  onBody: (body: DataView) => void;
  /** Called for the first connection and after each reconnect. */
  onOpen?: () => void;
}

/** A player in a room. */
export interface Player {
  send: (body: ArrayBuffer) => void;
  close: () => void;
}

/** Joins a room. */
export type Join = (seat: Seat) => Promise<Player>;

const address = ({ url, kind, name }: Seat) => `${url}/rooms/${kind}${name && `/${name}`}`;

function view(bytes: ArrayBuffer | Uint8Array): DataView {
  return ArrayBuffer.isView(bytes) ? new DataView(bytes.buffer, bytes.byteOffset, bytes.length) : new DataView(bytes);
}

type Socket = Pick<WebSocket, "binaryType" | "onmessage" | "onopen" | "onerror" | "close"> & Pick<Player, "send">;

function overSocket(socket: Socket, { url, onBody, onOpen }: Seat): Promise<Player> {
  socket.binaryType = "arraybuffer";
  socket.onmessage = ({ data }: MessageEvent<ArrayBuffer>) => onBody(new DataView(data));
  return new Promise((resolve, reject) => {
    socket.onerror = () => reject(new Error(`cannot connect to ${url}`));
    socket.onopen = () => {
      onOpen?.();
      resolve({ send: (body) => socket.send(body), close: () => socket.close() });
    };
  });
}

function raw(seat: Seat): Promise<Player> {
  return overSocket(new WebSocket(address(seat)), seat);
}

/** For the relay of ws-server.ts that gathers its writes. */
function rawGathered(seat: Seat): Promise<Player> {
  const split = (message: DataView) => {
    for (let at = 0; at < message.byteLength; at += 2 + message.getUint16(at)) {
      seat.onBody(new DataView(message.buffer, at + 2, message.getUint16(at)));
    }
  };
  return raw({ ...seat, onBody: split });
}

async function partysocket(seat: Seat): Promise<Player> {
  const { WebSocket: Reconnecting } = await import("partysocket");
  const delays = { minReconnectionDelay: RECONNECT_MS, maxReconnectionDelay: RECONNECT_MS };
  return overSocket(new Reconnecting(address(seat), [], delays) as Socket, seat);
}

async function socketIo({ url, kind, name, onBody, onOpen }: Seat, tuning = {}): Promise<Player> {
  const [{ io }, { default: parser }] = [await import("socket.io-client"), await import("socket.io-msgpack-parser")];
  const delays = { reconnectionDelay: RECONNECT_MS, randomizationFactor: 0 };
  const socket = io(url, {
    transports: ["websocket"],
    forceNew: true,
    parser,
    auth: { kind, name },
    ...delays,
    ...tuning,
  });
  socket.on("m", (body: ArrayBuffer | Uint8Array) => onBody(view(body)));
  socket.on("connect", () => onOpen?.());
  await new Promise<void>((resolve, reject) => socket.once("connect", resolve).once("connect_error", reject));
  return { send: (body) => socket.emit("m", body), close: () => socket.close() };
}

async function colyseus({ url, kind, name, onBody, onOpen }: Seat, reconnects = false): Promise<Player> {
  const { Client } = await import("@colyseus/sdk");
  const room = await new Client(url).joinOrCreate(kind, { label: name });
  const delays = { minUptime: 0, minDelay: RECONNECT_MS, maxDelay: RECONNECT_MS };
  Object.assign(room.reconnection, { enabled: reconnects, maxEnqueuedMessages: Infinity, ...delays });
  room.onMessage(COLYSEUS_TYPE, (body: Uint8Array) => onBody(view(body)));
  room.onReconnect(() => onOpen?.());
  onOpen?.();
  // During an outage `sendBytes` queues views of one shared buffer, so each message would overwrite those before it.
  const method = reconnects ? "send" : "sendBytes";
  return { send: (body) => room[method](COLYSEUS_TYPE, new Uint8Array(body)), close: () => void room.leave() };
}

async function tickwire(seat: Seat, resume: boolean): Promise<Player> {
  const { init, Client } = await import("tickwire");
  await init();
  const reconnect = resume && { minDelay: RECONNECT_MS, maxDelay: RECONNECT_MS };
  const client = new Client({ url: address(seat), resume, reconnect });
  client.handle(CMD, (r) => {
    // The relay puts the sender's id first.
    if (seat.kind === "relay") r.readUnsignedInt();
    seat.onBody(view(r.readBytes()));
  });
  const welcome = new Promise((resolve) => client.handle(0xff00, resolve).on("close", resolve));
  for (const notice of [0xff01, 0xff02]) client.handle(notice, () => undefined);
  client.on("open", () => seat.onOpen?.());
  // A plain socket opens a moment before its player has a seat.
  await Promise.all([client.connect(), seat.kind === "relay" && welcome]);
  return {
    send(body) {
      if (!client.send(CMD, new Uint8Array(body))) throw new Error("tickwire refused a packet");
    },
    close: () => client.destroy(),
  };
}

async function tickwireRoom({ url, name, onBody }: Seat): Promise<Player> {
  const [{ Lobby }, { Relay }] = [await import("tickwire/rooms"), await import("./relay-protocol.ts")];
  const room = await new Lobby(Relay, { url }).join(name, {}, { create: true });
  const body = new DataView(new ArrayBuffer(16));
  room.handle("update", ({ from, number, time }) => {
    body.setUint32(0, from);
    body.setUint32(4, number);
    body.setFloat64(8, time);
    onBody(body);
  });
  return {
    send(bytes) {
      const update = new DataView(bytes);
      room.send("update", { from: update.getUint32(0), number: update.getUint32(4), time: update.getFloat64(8) });
    },
    close: () => void room.leave(),
  };
}

/** The clients, by the names that can be passed to a task. */
export const clients = {
  raw,
  rawGathered,
  partysocket,
  socketIo: (seat) => socketIo(seat),
  socketIoRetrying: (seat) => socketIo(seat, { retries: 100, ackTimeout: 1000 }),
  colyseus: (seat) => colyseus(seat),
  colyseusReconnecting: (seat) => colyseus(seat, true),
  tickwire: (seat) => tickwire(seat, false),
  tickwireResuming: (seat) => tickwire(seat, true),
  tickwireRoom,
} satisfies Record<string, Join>;
