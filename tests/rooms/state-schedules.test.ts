import assert from "node:assert/strict";
import { test } from "node:test";
import { inspect } from "node:util";
import { protocol } from "tickwire/protocol";
import { seeded } from "../support/seeded.ts";
import { randomTypes } from "./support/random-state.ts";
import { sharedRoom } from "./support/shared.ts";

/** Unlike a deep comparison, this minds the order of a map. */
const show = (value) => inspect(value, { depth: null, breakLength: Infinity, maxArrayLength: null });

for (let seed = 0; seed < 40; seed++) {
  test(`after each update a page equals its view, seed ${seed}`, async (context) => {
    const draws = seeded(seed);
    const { random, pick } = draws;
    const type = randomTypes(draws);
    const types = Object.entries({ p: type(3), q: type(3), r: type(2), s: type(1) });
    const each = (of) => Object.fromEntries(types.map(([name, type]) => [name, of(type, name)]));
    const Game = protocol("game", { toPlayer: { tick: { n: "u32" } }, state: { ...each((it) => it.field), n: "u32" } });

    const open = types.filter(([name, type]) => name === "q" || type.takesNoRule).map(([name]) => name);
    let mood = 0;
    const sees = (id, name, key) => open.includes(name) || (id + mood + name.charCodeAt(0) + `${key}`.length) % 3 > 0;
    const visible = each(
      ({ isMap }, name) =>
        (player, key) =>
          sees(player.id, name, isMap ? key : ""),
    );
    for (const name of open) Reflect.deleteProperty(visible, name);
    const viewOf = (id, state) =>
      each(({ isMap, view }, name) => {
        if (isMap) return new Map([...view(state[name])].filter(([key]) => sees(id, name, key)));
        return sees(id, name, "") ? view(state[name]) : undefined;
      });

    const expected = [];
    const record = (state) =>
      (expected[state.n] = [1, 2, 3, 4].map((id) => show({ ...viewOf(id, state), n: state.n })));
    const setup = (room) => {
      const { state } = room;
      record(state);
      room.tick({ hz: 10 }, () => {
        for (let edits = random(5); edits > 0; edits--) {
          const [name, { edit }] = pick(...types);
          state[name] = edit(state[name]);
        }
        if (random(8) === 0) mood++;
        room.broadcast("tick", { n: ++state.n });
        record(state);
      });
    };
    const options = { create: () => ({ ...each((it) => it.make()), n: 0 }), visible, setup };
    const { t, ada, lobby, state } = await sharedRoom(context, Game, options, { seed, latency: pick(0, 40, 700) });

    const [players, seen, early] = [[], [], []];
    const follow = (player) => {
      const keep = (state) => seen.push([player.playerId, state]);
      keep(player.state);
      player.on("state", keep);
      player.handle("tick", ({ n }) => n > player.state.n && early.push(n));
      players.push(player);
    };
    follow(ada);
    for (let step = 0; step < 12; step++) {
      if (players.length < 4 && random(3) === 0) follow(await lobby.join(ada.code));
      if (random(3) === 0) t.cut(pick(...players), pick(0, 300, 2500));
      await t.advance(random(1000));
    }
    const last = state.n;
    await t.until(() => players.every((player) => player.state.n >= last));
    // Only now, so that a state which was changed afterwards shows.
    for (const [id, state] of seen) assert.equal(show(state), expected[state.n][id - 1]);
    assert.deepEqual(early, []);
  });
}
