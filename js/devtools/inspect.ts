import type { Client } from "../client/client.ts";
import type { MessageType } from "../codec/message.ts";
import { controls } from "./controls.ts";
import { element, span } from "./dom.ts";
import { checkKeys, fail } from "./error.ts";
import { Graphs } from "./graphs.ts";
import { isolate } from "./isolate.ts";
import { PacketList } from "./packet-list.ts";
import { PacketLog } from "./packet-log.ts";
import type { Network } from "./simulate.ts";
import { STYLE } from "./style.ts";

const RENDER_INTERVAL = 125;
const SAMPLE_INTERVAL = 500;

/** What an inspector can be told. */
export interface InspectOptions {
  /** What `simulate` returned, to get its sliders. */
  network?: Network;
  /** Names for commands that have no typed message: `{ 700: "Move" }`, `{ Move: 700 }` or a numeric `enum`. */
  names?: Readonly<Record<string, string | number>>;
  /** Typed messages to decode with where the client knows none, as for replies and observed commands. */
  messages?: readonly MessageType<unknown>[];
  /** Starts as a small badge. False by default. */
  collapsed?: boolean;
}

/** What the inspector needs of a `Client`. */
type Inspected = Pick<Client, "tap" | "on" | "state" | "stats">;

function checkArguments(client: Partial<Inspected> | undefined, options: InspectOptions): void {
  if (typeof client?.tap !== "function") fail("BAD_ARGUMENT", "inspect takes a Client");
  checkKeys(options, ["network", "names", "messages", "collapsed"], "inspect");
  const { network, names = {}, messages = [] } = options;
  const isMessage = (type?: Partial<MessageType<unknown>>): boolean => typeof type?.read === "function";
  if (network && typeof network.cut !== "function") fail("BAD_OPTION", "network must come from simulate()");
  if (Object(names) !== names || names instanceof Map) fail("BAD_OPTION", "names must be a plain object");
  if (!Array.isArray(messages) || !messages.every(isMessage)) {
    fail("BAD_OPTION", "messages must be an array of typed messages");
  }
  if (typeof document === "undefined") fail("BAD_ARGUMENT", "inspect needs a page to draw on");
}

/** Shows a client's packets, round trip and traffic in an overlay on the page. Returns its remover. */
export function inspect(client: Inspected, options: InspectOptions = {}): () => void {
  checkArguments(client, options);
  const { network, names = {}, messages = [], collapsed = false } = options;
  const log = new PacketLog(names, messages);
  const packets = new PacketList(log);
  const graphs = new Graphs(client.stats);
  const parts = [graphs, ...(network ? [controls(network)] : []), packets];
  const status = span("status");
  const summary = element("summary", {}, "tickwire", status);
  const panel = element("details", { open: !collapsed }, summary, ...parts.map((part) => part.element));

  // Heartbeats and pings both measure it, and whichever did so last is right.
  let heartbeatTrip: number | undefined;
  let latestTrip: number | undefined;
  function roundTrip(): number | undefined {
    const measured = client.stats.roundTrip;
    if (measured !== heartbeatTrip) latestTrip = heartbeatTrip = measured;
    return client.state === "open" ? latestTrip : undefined;
  }
  function render(): void {
    const trip = roundTrip();
    const words = [client.state, network?.stalled && "stalled", trip !== undefined && `${Math.round(trip)} ms`];
    status.textContent = words.filter(Boolean).join(" · ");
    if (panel.open && !document.hidden) for (const part of parts) part.render();
  }

  const stopPongs = client.on("pong", ({ sentAt, receivedAt }) => (latestTrip = receivedAt - sentAt));
  const stopTap = client.tap((packet) => {
    if (!packets.paused) log.add(packet);
  });
  const timers = [
    setInterval(render, RENDER_INTERVAL),
    setInterval(() => graphs.sample(client.stats, roundTrip()), SAMPLE_INTERVAL),
  ];

  const host = document.createElement("tickwire-inspector");
  const root = host.attachShadow({ mode: "open" });
  // Unlike a style element, this passes a strict Content-Security-Policy.
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(STYLE);
  root.adoptedStyleSheets = [sheet];
  root.append(panel);
  const listening = new AbortController();
  isolate(root, listening.signal);
  panel.ontoggle = render;
  render();
  // Beside the body, whose transform or layout would otherwise apply to it.
  document.documentElement.append(host);

  return () => {
    stopPongs();
    stopTap();
    for (const timer of timers) clearInterval(timer);
    listening.abort();
    host.remove();
    log.clear();
  };
}
