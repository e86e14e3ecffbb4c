// Seeded mixes of traffic, cuts, reloads, deploys and crashes, in virtual time.
import assert from "node:assert/strict";
import { test } from "node:test";
import { seeded } from "../support/seeded.ts";
import { events, Tally, upTo, virtualTally } from "./support/tally.ts";

async function play(context, seed, disturbances) {
  const { random, pick } = seeded(seed);
  const setup = (room) => (seed % 2 ? room.tick({ hz: 20 }, () => {}) : undefined);
  const { t, ada, room } = await virtualTally(context, { setup }, { seed, latency: pick(0, 15, 80) });
  const players = [ada, await t.lobby(Tally).join(ada.code), await t.lobby(Tally).join(ada.code)].map((joined) => {
    const player = { sent: 0, answered: [], heard: [], failures: [] };
    player.follow = (joined) => {
      joined.handle("added", ({ by, n }) => void (by === joined.playerId && player.heard.push(n)));
      return Object.assign(player, { joined, seen: events(joined) });
    };
    return player.follow(joined);
  });
  await room().save();
  const actions = {
    cut: ({ joined }) => t.cut(joined, random(3000)),
    deploy: () => t.restart({ downtime: pick(0, 500, 4000) }),
    crash: () => t.restart({ crash: true }),
    reload: async (player) => player.follow(await t.reload(player.joined)),
    save: ({ joined }) => joined.send("save"),
  };
  for (let step = 0; step < 25; step++) {
    for (const player of players) {
      for (let count = random(4); count > 0; count--) {
        const n = player.sent++;
        if (random(2)) player.joined.send("add", { n });
        else
          player.joined.request("add", { n }).then(
            () => player.answered.push(n),
            ({ code }) => player.failures.push(code),
          );
      }
    }
    // The messages, a save and its answer are then each at another stage.
    await t.advance(pick(0, random(100), random(900)));
    await actions[pick(...disturbances)](pick(...players));
    assert.ok(
      players.every(
        ({ joined: { state } }) => state.total === [...state.players.values()].reduce((sum, it) => sum + it.count, 0),
      ),
    );
  }
  await t.advance(15_000);
  const { total, players: shown, added } = room().state;
  for (const { joined } of players) assert.deepEqual(joined.state, { total, players: shown });
  assert.deepEqual(
    [...shown].map(([id, { away }]) => [id, away]),
    [
      [1, false],
      [2, false],
      [3, false],
    ],
  );
  return players.map((player) => ({ ...player, handled: added.get(player.joined.playerId) }));
}

for (const seed of upTo(8)) {
  test(`seed ${seed}: cuts and deploys lose nothing and repeat nothing`, async (context) => {
    for (const { sent, handled, heard, failures, seen } of await play(context, seed, [
      "cut",
      "deploy",
      "deploy",
      "save",
    ])) {
      assert.deepEqual([handled, heard, failures, seen], [upTo(sent), upTo(sent), [], ["reconnecting"]]);
    }
  });

  test(`seed ${seed}: with reloads and crashes too, all keep their seats and nothing runs twice`, async (context) => {
    for (const { handled, failures } of await play(context, seed, ["cut", "deploy", "crash", "reload", "save"])) {
      assert.deepEqual(
        handled,
        [...new Set(handled)].sort((a, b) => a - b),
      );
      assert.deepEqual(
        failures.filter((code) => code !== "OUTCOME_UNKNOWN" && code !== "ABORTED"),
        [],
      );
    }
  });
}
