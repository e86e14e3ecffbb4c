// Answers the monitor's requests, which crates/server/src/host/monitor.rs has let through. Nothing here changes a room.
import { readFileSync } from "node:fs";
import { inspect, type InspectOptions } from "node:util";
import type { Overview, RoomDetail, RoomSummary } from "../monitor/data.ts";
import { toBase64, type Answer } from "./commands.ts";
import type { EventOf } from "./events.ts";
import type { HostedRoom } from "./hosted-room.ts";

const FILES = new Map([
  ["/", ["index.html", "text/html"]],
  ["/page.js", ["page.js", "text/javascript"]],
  ["/style.css", ["style.css", "text/css"]],
]);
/** These keep a look at a large server from stalling it. */
const MAX_LISTED = 200;
const BOUNDS: InspectOptions = { depth: 8, maxArrayLength: 200, maxStringLength: 1000, customInspect: false };

/** @internal */
export function monitor({ target, traffic }: EventOf<"monitor">, rooms: HostedRoom[]): Answer {
  const [path = "", query] = target.split("?", 2);
  const parameters = new URLSearchParams(query);
  const [file, type] = FILES.get(path) ?? [];
  const json = (data: unknown): Answer => respond("application/json", Buffer.from(JSON.stringify(data)));
  try {
    if (type) return respond(type, readFileSync(new URL(`./monitor/${String(file)}`, import.meta.url)));
    if (path === "/api/rooms") return json(overviewOf(rooms, parameters.get("search") ?? "", new Map(traffic)));
    const room = path === "/api/room" && rooms.findLast((room) => keyOf(room) === parameters.get("key"));
    return room ? json(detailOf(room)) : "pass";
  } catch (error) {
    return respond("text/plain", Buffer.from(String(error)), 500);
  }
}

function respond(type: string, body: Buffer, status = 200): Answer {
  return { response: { status, headers: [["content-type", `${type}; charset=utf-8`]], body: toBase64(body) } };
}

function keyOf({ definition, code }: HostedRoom): string {
  return `${definition.protocol.name}/${code}`;
}

function overviewOf(rooms: HostedRoom[], search: string, traffic: Map<string, number[]>): Overview {
  const found = rooms.filter((room) => keyOf(room).toLowerCase().includes(search.trim().toLowerCase()));
  const shown = found.sort((a, b) => b.players.size - a.players.size).slice(0, MAX_LISTED);
  return {
    time: performance.now(),
    roomCount: rooms.length,
    playerCount: rooms.reduce((sum, { players }) => sum + players.size, 0),
    rooms: shown.map((room) => summaryOf(room, traffic.get(keyOf(room)))),
  };
}

function summaryOf(room: HostedRoom, [received = 0, sent = 0]: number[] = []): RoomSummary {
  const times = room.timers.isTicking ? room.tickTimes.times.toSorted((a, b) => a - b) : [];
  const [median, longest] = [times[times.length >> 1], times.at(-1) ?? 0];
  return {
    key: keyOf(room),
    kind: room.definition.protocol.name,
    code: room.code,
    players: room.players.size,
    away: [...room.players.values()].filter(({ isAway }) => isAway).length,
    spectators: room.spectators.size,
    isLocked: room.isLocked,
    age: room.timers.now() - room.origin,
    tick: median === undefined ? undefined : { median, longest },
    received,
    sent,
  };
}

function detailOf({ players, spectators, room }: HostedRoom): RoomDetail {
  return {
    players: [...players.values(), ...spectators.values()].slice(0, MAX_LISTED).map((player) => ({
      id: player.id,
      status: player.isAway ? "away" : player.isSpectator ? "watching" : "playing",
      identity: player.identity === undefined ? "" : inspect(player.identity, { ...BOUNDS, breakLength: Infinity }),
    })),
    state: inspect(room.state, { ...BOUNDS, breakLength: 64 }),
  };
}
