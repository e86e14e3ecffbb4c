import type { Client } from "../client/client.ts";
import type { MessageType } from "../codec/message.ts";
import { FAILED, INPUT, LEAVE, OWN, PREDICT, SEEN, STATE } from "../protocol/wire.ts";
import { controls, impairmentOf } from "./controls.ts";
import { span } from "./dom.ts";
import { checkKeys, fail } from "./error.ts";
import { Frame } from "./frame.ts";
import { Graphs } from "./graphs.ts";
import { PacketList } from "./packet-list.ts";
import { PacketLog } from "./packet-log.ts";
import type { Network } from "./simulate.ts";
import { StateView, type StateMember } from "./state-view.ts";

const RENDER_INTERVAL = 125;
const SAMPLE_INTERVAL = 500;

/** What an inspector can be told. */
export interface InspectOptions {
  /** What `simulate` returned, to get its sliders. What they set is undone when the inspector goes. */
  network?: Network;
  /** Names for commands that have no typed message: `{ 700: "Move" }`, `{ Move: 700 }` or a numeric `enum`. */
  names?: Readonly<Record<string, string | number>>;
  /** Typed messages to decode with where the client knows none, as for replies and observed commands. */
  messages?: readonly MessageType<unknown>[];
  /** Starts the overlay as a small badge. False by default. */
  collapsed?: boolean;
  /** An element to fill, so that the inspector covers nothing. Without one it is an overlay. */
  container?: Element;
  /** Called after the user has closed it. The remover does not call this. */
  onClose?: () => void;
}

/** What the inspector needs of a `Client`. */
type Inspected = Pick<Client, "tap" | "on" | "state" | "stats">;

/** What it needs of a joined room. */
interface InspectedRoom {
  /** Its connection. */
  readonly client: Inspected;
  /** @internal */
  readonly mirror?: { readonly members: readonly StateMember[] };
}

const ROOM_NAMES = {
  [STATE]: "state",
  [LEAVE]: "leave",
  [FAILED]: "refusal",
  [INPUT]: "input",
  [PREDICT]: "predict",
  [OWN]: "own",
  [SEEN]: "seen",
};

function checkArguments(client: Partial<Inspected> | undefined, options: InspectOptions): void {
  if (typeof client?.tap !== "function") fail("BAD_ARGUMENT", "inspect takes a Client, or a room");
  checkKeys(options, ["network", "names", "messages", "collapsed", "container", "onClose"], "inspect");
  const { network, names = {}, messages = [], collapsed, container, onClose } = options;
  const isMessage = (type?: Partial<MessageType<unknown>>): boolean => typeof type?.read === "function";
  if (network && typeof network.cut !== "function") fail("BAD_OPTION", "network must come from simulate()");
  if (Object(names) !== names || names instanceof Map) fail("BAD_OPTION", "names must be a plain object");
  if (!Array.isArray(messages) || !messages.every(isMessage)) {
    fail("BAD_OPTION", "messages must be an array of typed messages");
  }
  if (onClose !== undefined && typeof onClose !== "function") fail("BAD_OPTION", "onClose must be a function");
  if (typeof document === "undefined") fail("BAD_ARGUMENT", "inspect needs a page to draw on");
  if (container !== undefined && !(container instanceof Element)) fail("BAD_OPTION", "container must be an element");
  if (container && collapsed) fail("BAD_OPTION", "only an overlay collapses: leave out collapsed or container");
}

/** Shows a client's packets, round trip and traffic on the page, and of a room its state too. Returns its remover. */
export function inspect(target: Inspected | InspectedRoom, options: InspectOptions = {}): () => void {
  const room = "client" in Object(target) ? (target as InspectedRoom) : undefined;
  const client = room?.client ?? (target as Inspected);
  checkArguments(client, options);
  const { network, names = {}, messages = [], collapsed = false, container, onClose } = options;
  const log = new PacketLog(room ? { ...ROOM_NAMES, ...names } : names, messages);
  const packets = new PacketList(log);
  const graphs = new Graphs(client.stats);
  const sliders = network && controls(network);
  const state = room?.mirror && new StateView(room.mirror.members);
  const parts = [graphs, sliders, state, packets].filter((part) => part !== undefined);
  const [status, impairment] = [span("status"), span("impairment")];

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
    status.textContent = trip === undefined ? client.state : `${client.state} · ${Math.round(trip)} ms`;
    impairment.textContent = network ? impairmentOf(network) : "";
    if (frame.expanded && !document.hidden) for (const part of parts) part.render();
  }

  const stopPongs = client.on("pong", ({ sentAt, receivedAt }) => (latestTrip = receivedAt - sentAt));
  const stopTap = client.tap((packet) => {
    if (!packets.paused) log.add(packet);
  });
  const timers = [
    setInterval(render, RENDER_INTERVAL),
    setInterval(() => graphs.sample(client.stats, roundTrip()), SAMPLE_INTERVAL),
  ];

  const frame = new Frame({
    status: [impairment, status],
    sections: parts.map((part) => part.element),
    container,
    collapsed,
    onToggle: render,
    onClose() {
      remove();
      onClose?.();
    },
  });

  function remove(): void {
    stopPongs();
    stopTap();
    for (const timer of timers) clearInterval(timer);
    sliders?.undo();
    frame.remove();
    log.clear();
  }

  render();
  return remove;
}
