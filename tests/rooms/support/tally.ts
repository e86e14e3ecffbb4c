// A game whose state shows any packet that is lost, repeated or out of order.
import { setTimeout as sleep } from "node:timers/promises";
import { map, optional, protocol } from "tickwire/protocol";
import { defineRoom } from "tickwire/server";
import { testServer } from "tickwire/testing";

export const declaration = {
  meta: { title: "string" },
  toRoom: { add: { n: "u32", millis: optional("u32") }, save: {}, fail: {} },
  replies: { add: { count: "u32" } },
  toPlayer: { added: { by: "u32", n: "u32" } },
  state: { total: "u32", players: map("u32", { count: "u32", away: "bool" }) },
};
export const Tally = protocol("tally", declaration);

/** `log` gets the room's events. `added` has each player's numbers as they were handled. */
export function defineTally({ log = [], setup = () => {}, protocol = Tally, ...options } = {}) {
  return defineRoom(protocol, {
    create: () => ({ total: 0, players: new Map(), added: new Map() }),
    setup(room) {
      const { players, added } = room.state;
      room.on("join", ({ id }) => {
        players.set(id, { count: 0, away: false });
        added.set(id, []);
      });
      room.on("away", ({ id }) => {
        players.get(id).away = true;
        log.push(`away ${id}`);
      });
      room.on("back", ({ id }, isRejoin) => {
        players.get(id).away = false;
        log.push(`${isRejoin ? "rejoin" : "back"} ${id}`);
      });
      room.on("leave", ({ id }, error) => {
        room.state.total -= players.get(id).count;
        players.delete(id);
        log.push(`leave ${id} ${error?.code ?? ""}`.trim());
      });
      for (const event of ["close", "suspend"]) room.on(event, () => void log.push(event));
      room.handle("add", ({ id }, { n, millis }) => {
        const add = () => {
          added.get(id).push(n);
          room.state.total++;
          room.broadcast("added", { by: id, n });
          return { count: ++players.get(id).count };
        };
        return millis === undefined ? add() : sleep(millis).then(add);
      });
      room.handle("save", () => room.save());
      const bomb = room.timer("bomb", () => {
        throw new Error("boom");
      });
      room.handle("fail", () => bomb.start(0));
      return setup(room);
    },
    ...options,
  });
}

/** In virtual time, with its first player. A test must take from `errors` all that is logged. */
export async function virtualTally(context, options = {}, server = {}) {
  const [log, errors] = [[], []];
  const tally = defineTally({ log, ...options });
  const t = await testServer({ rooms: [tally], onError: (error) => errors.push(error.message), ...server });
  context.after(() => t.close().then(() => context.assert.deepStrictEqual(errors, [])));
  const lobby = t.lobby(Tally);
  const ada = await lobby.create({}, { public: true });
  return { t, tally, log, errors, lobby, ada, room: () => t.room(tally, ada.code) };
}

/** The events of a joined room, such as "rejoin" and "close KICKED". */
export function events(room) {
  const seen = [];
  const add = (event) => seen.at(-1) !== event && seen.push(event);
  room.on("reconnecting", () => add("reconnecting"));
  room.on("rejoin", ({ wentBack }) => add(wentBack ? "went back" : "rejoin"));
  room.on("close", ({ error }) => add(`close ${error?.code ?? ""}`.trim()));
  return seen;
}

export const upTo = (count) => Array.from({ length: count }, (_, n) => n);
