// The monitor's page. All that comes from a game is set as text.
import type { Overview, RoomDetail, RoomSummary } from "./data.ts";

const REFRESH_MILLIS = 1000;

const byId = (id: string): HTMLInputElement => document.getElementById(id) as HTMLInputElement;
/** By the rooms' keys. A row lasts, so that it keeps the focus and a click. */
const rows = new Map<string, HTMLTableRowElement>();
let last: Overview | undefined;
let chosen: RoomSummary | undefined;
let timer: ReturnType<typeof setTimeout> | undefined;
let refreshes = 0;

/** `undefined` for what is not there. */
async function ask<T>(path: string, query: Record<string, string>): Promise<T | undefined> {
  const token = byId("token").value.trim();
  const headers = token ? { authorization: `Bearer ${token}` } : undefined;
  const response = await fetch(`api/${path}?${new URLSearchParams(query).toString()}`, { headers });
  if (response.status === 401) byId("token").hidden = false;
  if (response.status === 404) return undefined;
  if (!response.ok) throw new Error(await response.text());
  return (await response.json()) as T;
}

async function refresh(): Promise<void> {
  const own = ++refreshes;
  clearTimeout(timer);
  try {
    const [overview, detail] = await Promise.all([
      ask<Overview>("rooms", { search: byId("search").value }),
      chosen && ask<RoomDetail>("room", { key: chosen.key }),
    ]);
    if (own !== refreshes) return;
    if (overview) showRooms(overview);
    showDetail(detail);
  } catch (error) {
    setText(byId("status"), error instanceof TypeError ? "The server does not answer." : (error as Error).message);
  }
  if (own === refreshes) timer = setTimeout(() => void refresh(), REFRESH_MILLIS);
}

function showRooms(overview: Overview): void {
  const { roomCount, playerCount, rooms, time } = overview;
  const part = rooms.length < roomCount ? `, ${rooms.length} shown` : "";
  setText(byId("status"), `${count(playerCount, "player")} in ${count(roomCount, "room")}${part}`);
  for (const [key, row] of rows) {
    if (rooms.some((room) => room.key === key)) continue;
    row.remove();
    rows.delete(key);
  }
  rooms.forEach((room, index) => {
    const before = last?.rooms.find(({ key }) => key === room.key);
    const rate = (way: "received" | "sent"): string =>
      before && last && time > last.time && room[way] >= before[way]
        ? ((room[way] - before[way]) / (time - last.time)).toFixed(1)
        : "";
    const tick = room.tick ? `${room.tick.median.toFixed(2)} / ${room.tick.longest.toFixed(1)}` : "none";
    const row = rowOf(room);
    const [name, ...cells] = row.cells;
    setText(name?.firstElementChild as Element, room.code);
    [room.kind, seatsOf(room), durationOf(room.age), tick, rate("received"), rate("sent")].forEach((text, column) =>
      setText(cells[column] ?? row.insertCell(), text),
    );
    row.className = room.key === chosen?.key ? "chosen" : "";
    row.onclick = () => {
      chosen = room;
      void refresh();
    };
    const place = byId("rooms").children[index];
    if (place !== row) byId("rooms").insertBefore(row, place ?? null);
  });
  last = overview;
}

function rowOf({ key }: RoomSummary): HTMLTableRowElement {
  const row = rows.get(key) ?? document.createElement("tr");
  if (!rows.has(key)) row.insertCell().append(document.createElement("button"));
  rows.set(key, row);
  return row;
}

function showDetail(detail: RoomDetail | undefined): void {
  if (!chosen) return;
  byId("detail").hidden = false;
  setText(byId("title"), `${chosen.kind} ${chosen.code}${detail ? "" : " is not running"}`);
  const items = (detail?.players ?? []).map(({ id, status, identity }) =>
    Object.assign(document.createElement("li"), { textContent: `Player ${id}, ${status} ${identity}` }),
  );
  byId("players").replaceChildren(...items);
  if (detail) setText(byId("state"), detail.state);
}

/** Only if it differs, which keeps a selection. */
function setText(element: Element, text: string): void {
  if (element.textContent !== text) element.textContent = text;
}

function seatsOf({ players, away, spectators, isLocked }: RoomSummary): string {
  return [`${players}`, away && `${away} away`, spectators && `${spectators} watching`, isLocked && "locked"]
    .filter(Boolean)
    .join(", ");
}

function durationOf(millis: number): string {
  const seconds = Math.floor(millis / 1000);
  if (seconds < 120) return `${seconds} s`;
  return seconds < 7200 ? `${Math.floor(seconds / 60)} min` : `${Math.floor(seconds / 3600)} h`;
}

function count(number: number, noun: string): string {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

for (const id of ["search", "token"]) byId(id).oninput = () => void refresh();
void refresh();
