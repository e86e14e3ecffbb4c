// Clients in Chromium that send and collect numbered packets, and the two kinds of server that they play against.
import { once } from "node:events";
import { type AddressInfo, createServer, type Socket } from "node:net";
import { after, type TestContext } from "node:test";
import { serveBlankPage } from "../../support/browser.ts";
import { until } from "../../support/clock.ts";
import { packet } from "../../support/packets.ts";
import { startGateway, startRelay } from "../../support/process.ts";
import { startProxy } from "../../support/proxy.ts";
import { launchTabs } from "../../support/tabs.ts";

const [tabs, site] = await Promise.all([launchTabs(), serveBlankPage()]);
after(() => Promise.all([tabs.stop(), site.stop()]));

// A global of the page.
declare const player;

/** Options for a client that resumes without delay. */
export const RESUME = { resume: true, reconnect: { minDelay: 10, maxDelay: 50 } };

/** 0, 1, 2 and so on. */
export const upTo = (count: number) => [...Array(count).keys()];

async function connectInPage(options) {
  const { init, Client } = await import("tickwire");
  await init();
  const client = new Client(options);
  Object.assign(globalThis, { player: { client, sent: 0, numbers: [], room: [], events: [] } });
  // The number comes last: a relay puts the sender's id before it.
  client.handle(1, (r) => {
    r.position = r.length - 4;
    player.numbers.push(r.readInt());
  });
  ["welcome", "joined", "left"].forEach((news, i) => client.handle(0xff00 + i, () => player.room.push(news)));
  client.on("reconnecting", ({ error }) => player.events.push(`reconnecting ${error?.code}`));
  client.on("close", ({ error, code, unsent }) => (player.ending = { error: error?.code ?? null, code, unsent }));
  for (const event of ["warning", "error"]) client.on(event, ({ code }) => player.events.push(code));
  addEventListener("error", ({ message }) => player.events.push(message));
  return client.connect().then(
    () => "open",
    ({ code }) => code,
  );
}

function sendInPage(count) {
  for (let i = 0; i < count; i++) {
    if (!player.client.send(1, (w) => w.writeInt(player.sent++))) throw new Error("the client refused a packet");
  }
}

/** A client in a tab of its own. `outcome` is "open", or the code with which `connect()` rejected. */
export async function join(t: TestContext, url: string, options = {}) {
  const tab = await tabs.open(site.url);
  t.after(() => tab.close());
  return {
    outcome: await tab.run(connectInPage, { url, ...options }),
    run: tab.run,
    /** Stops the tab's scripts during `meanwhile`, and gives the numbers heard by then. Its socket answers pings. */
    async suspend(meanwhile: () => Promise<unknown>) {
      for (const method of ["Debugger.enable", "Debugger.pause"]) await tab.send(method);
      await meanwhile();
      const { result } = await tab.send("Runtime.evaluate", { expression: "player.numbers", returnByValue: true });
      await tab.send("Debugger.disable");
      return result.value;
    },
    send: (count: number) => tab.run(sendInPage, count),
    numbers: () => tab.run(() => player.numbers),
    /** What a relay has said of its players. */
    room: () => tab.run(() => player.room),
    /** Outages, warnings and errors. */
    events: () => tab.run(() => player.events),
    reconnects: () => tab.run(() => player.client.stats.reconnects),
    /** Waits for "close". */
    async ending() {
      await until(() => tab.run(() => player.ending));
      return tab.run(() => player.ending);
    },
  };
}

/** Hides every tab behind a new one. */
export async function switchTab(t: TestContext) {
  const tab = await tabs.open(site.url);
  t.after(() => tab.close());
}

/** Joins through a proxy. The tab opens last, and so is the one whose timers are not slowed. */
async function joinThroughProxy(t: TestContext, url: string, options) {
  const proxy = await startProxy(url);
  t.after(() => proxy.stop());
  return { proxy, near: await join(t, proxy.url, options) };
}

/** A relay server that lasts as long as the test, and the address of a room on it. */
export async function startRoom(t: TestContext, flags: string[] = []) {
  const server = await startRelay(["--log", "warn", ...flags]);
  t.after(() => server.stop("SIGKILL"));
  return { server, url: `${server.wsUrl}/rooms/relay/main` };
}

/** `near` plays through a proxy against `far`, a plain client in the same relay room. */
export async function playInRoom(t: TestContext, flags: string[] = [], options: object = RESUME) {
  const { server, url } = await startRoom(t, flags);
  const far = await join(t, url);
  const link = await joinThroughProxy(t, url, options);
  await until(async () => (await far.room()).includes("joined"));
  const stays = async () => (await far.room()).slice(1);
  return { ...link, far, server, url, stays };
}

/** `near` plays through a proxy and the gateway against `far`, a TCP server that knows nothing of tickwire. */
export async function playThroughGateway(t: TestContext, flags: string[] = [], options: object = RESUME) {
  const [numbers, stays, sockets] = [[], [], [] as Socket[]];
  let sent = 0;
  const tcp = createServer({ noDelay: true }, (socket) => {
    let rest = Buffer.alloc(0);
    sockets.push(socket);
    stays.push("joined");
    socket.on("error", () => socket.destroy()).on("close", () => stays.push("left"));
    socket.on("data", (chunk: Buffer) => {
      for (rest = Buffer.concat([rest, chunk]); rest.length >= 8; rest = rest.subarray(8)) {
        numbers.push(rest.readUInt32BE() === 0x0008_0001 ? rest.readInt32BE(4) : "a wrong header");
      }
    });
  });
  await once(tcp.listen(0, "127.0.0.1"), "listening");
  const server = await startGateway(`127.0.0.1:${(tcp.address() as AddressInfo).port}`, ["--log", "warn", ...flags]);
  t.after(() => server.stop("SIGKILL").then(() => tcp.close()));
  const link = await joinThroughProxy(t, server.wsUrl, options);
  await until(() => sockets.length);

  const far = {
    numbers: () => numbers,
    send(count: number) {
      for (const end = sent + count; sent < end; sent++) {
        sockets.at(-1).write(packet(1, [0, sent >> 16, (sent >> 8) & 0xff, sent & 0xff]));
      }
    },
  };
  return { ...link, far, server, url: server.wsUrl, tcp, sockets, stays: () => stays };
}
