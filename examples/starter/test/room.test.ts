import assert from "node:assert/strict";
import { test } from "node:test";
import { testServer } from "tickwire/testing";
import { game } from "../src/room.ts";
import { Game, step } from "../src/shared.ts";

test("a player takes the coin, and keeps the score through a reload and a deploy", async (context) => {
  const t = await testServer({ rooms: [game], latency: 50 });
  context.after(() => t.close());
  const [ada, bob] = [await t.lobby(Game).match(), await t.lobby(Game).match()];
  const { state } = t.room(game, ada.code);
  state.coin = { x: 300, y: state.players.get(ada.playerId)?.y ?? 0 };

  const running = ada.predict("players", ada.playerId, { step, read: () => ({ dx: 1, dy: 0 }) });
  await t.until(() => bob.state.players.get(ada.playerId)?.score);
  running.stop();

  const again = await t.reload(ada);
  await t.restart();
  assert.ok(again.state.players.get(ada.playerId)?.score);
});
