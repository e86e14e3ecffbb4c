import assert from "node:assert/strict";
import { test } from "node:test";
import { testServer } from "tickwire/testing";
import { eights } from "../src/room.ts";
import { Eights, fits, TURN_MILLIS } from "../src/shared.ts";

/** A round that has just begun. */
async function deal(context, names, seed = 1) {
  const t = await testServer({ rooms: [eights], seed, latency: 40 });
  context.after(() => t.close());
  const lobby = t.lobby(Eights);
  const players = [await lobby.create({ name: names[0] })];
  for (const name of names.slice(1)) players.push(await lobby.join(players[0].code, { name }));
  for (const player of players) await player.request("ready", { on: true });
  const onTurn = () => players.find(({ playerId }) => playerId === players[0].state.turn.player);
  return { t, lobby, players, onTurn, code: players[0].code };
}

test("each player sees their own hand alone, and a spectator sees none", async (context) => {
  const { lobby, players, code } = await deal(context, ["ada", "bob"]);
  await assert.rejects(lobby.join(code, { name: "cy" }), { code: "ROOM_LOCKED" });
  const { state } = await lobby.spectate(code, { name: "cy" });
  for (const player of players) assert.deepEqual([...player.state.hands.keys()], [player.playerId]);
  assert.deepEqual([state.hands.size, state.players.get(1).cards, state.spectators, "deck" in state], [0, 5, 1, false]);
});

test("a move out of turn, or with a card that is not held, is refused", async (context) => {
  const { players, onTurn } = await deal(context, ["ada", "bob"]);
  const other = players.find((player) => player !== onTurn());
  await assert.rejects(other.request("draw"), { serverCode: "NOT_YOUR_TURN" });
  const [card] = other.state.hands.get(other.playerId);
  await assert.rejects(onTurn().request("play", { card }), { serverCode: "NOT_IN_HAND" });
});

test("a player who lets the time run out draws, also when the deck has run out", async (context) => {
  const { t, onTurn } = await deal(context, ["ada", "bob"]);
  const slow = onTurn();
  await t.advance(TURN_MILLIS);
  assert.equal(slow.state.hands.get(slow.playerId).length, 6);
  assert.notEqual(onTurn(), slow);
  await t.advance(60 * TURN_MILLIS);
  assert.equal(slow.state.players.get(1).cards + slow.state.players.get(2).cards, 51);
});

test("the last one at the table wins", async (context) => {
  const { t, players } = await deal(context, ["ada", "bob", "cy"]);
  await players[0].leave();
  assert.notEqual(players[2].state.turn.player, 1);
  await players[1].leave();
  await t.until(() => players[2].state.winner === "cy");
});

for (const seed of [1, 2, 3]) {
  test(`four play a round to its end, through cut connections, with seed ${seed}`, async (context) => {
    const { t, players, onTurn } = await deal(context, ["ada", "bob", "cy", "dee"], seed);
    for (let move = 0; move < 500 && players[0].state.phase === "playing"; move++) {
      const player = onTurn();
      const card = player.state.hands.get(player.playerId).find((card) => fits(card, player.state.pile));
      if (move % 5 === 0) t.cut(player, 1000);
      await (card ? player.request("play", { card, wish: "hearts" }) : player.request("draw"));
      await t.advance(100);
    }
    const seats = [...players[0].state.players.values()];
    assert.deepEqual(
      seats.filter(({ wins }) => wins === 1).map(({ name, cards }) => [name, cards]),
      [[players[3].state.winner, 0]],
    );
  });
}
