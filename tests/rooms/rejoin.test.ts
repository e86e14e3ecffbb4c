import assert from "node:assert/strict";
import { test } from "node:test";
import { inspect } from "node:util";
import { collect } from "./support/party.ts";
import { events, Tally, virtualTally } from "./support/tally.ts";

const MINUTE = 60_000;

function storage() {
  const items = new Map();
  return {
    items,
    getItem: async (key) => items.get(key),
    setItem: items.set.bind(items),
    removeItem: items.delete.bind(items),
  };
}

test("a reloaded page has its seat, id and state in a room that is full and locked", async (context) => {
  const greet = (room) => room.on("back", (player) => player.send("added", { by: 0, n: 9 }));
  const { t, ada, room, log } = await virtualTally(context, { seats: 2, setup: greet }, { latency: 40 });
  const bob = await t.lobby(Tally).join(ada.code);
  await bob.request("add", { n: 0 });
  room().lock();
  const again = await t.reload(bob);
  const heard = collect(again, "added");
  assert.deepEqual([again.playerId, again.state.total, again.state.players.get(2)], [2, 1, { count: 1, away: false }]);
  assert.deepEqual(await again.request("add", { n: 1 }), { count: 2 });
  assert.deepEqual(
    [log, heard.map(({ n }) => n)],
    [
      ["away 2", "rejoin 2"],
      [9, 1],
    ],
  );

  await again.leave();
  room().unlock();
  assert.equal((await t.lobby(Tally).join(ada.code)).playerId, 3);
});

test("a seat is kept for five minutes, in a room that strangers do not see", async (context) => {
  const { t, ada, log } = await virtualTally(context);
  const stranger = t.lobby(Tally);
  ada.client.close();
  await t.advance(5 * MINUTE - 1000);
  assert.deepEqual([await stranger.list(), log], [[], ["away 1"]]);
  const again = await t.reload(ada);
  assert.equal((await stranger.list()).length, 1);

  again.client.close();
  await t.advance();
  const other = await stranger.match();
  assert.notEqual(other.code, ada.code);
  await t.advance(5 * MINUTE - 1);
  assert.equal(log.at(-1), "away 1");
  await t.advance(1);
  assert.deepEqual(log.slice(-2), ["leave 1 RESUME_FAILED", "close"]);
  await assert.rejects(t.reload(again), { code: "NO_SUCH_ROOM" });
});

test("with a keepSeat of 0 a seat ends with its session", async (context) => {
  const { t, ada, log } = await virtualTally(context, { keepSeat: 0 });
  t.cut(ada, 5000);
  await t.until(() => log.includes("back 1"));
  ada.client.close();
  await t.advance();
  assert.deepEqual(log, ["away 1", "back 1", "leave 1", "close"]);
});

test("rejoin takes what is remembered, but not for another code, and leave and a kick forget it", async (context) => {
  const { t, ada, room } = await virtualTally(context);
  const remember = storage();
  const page = () => t.lobby(Tally, { remember });
  assert.equal(await page().rejoin(), undefined);
  const bob = await page().join(ada.code);
  const elsewhere = await t.lobby(Tally).create();
  assert.equal(await page().rejoin(elsewhere.code), undefined);
  assert.equal(await page().rejoin("CFHJKL"), undefined);
  const again = await page().rejoin(ada.code.toLowerCase());
  assert.equal(again.playerId, bob.playerId);
  assert.doesNotMatch(inspect(again, { depth: 5 }), /token/);
  await again.leave();
  assert.equal(remember.items.size, 0);

  await page().join(ada.code);
  const [[key, seat]] = remember.items;
  room().players.get(3).kick();
  await t.advance();
  assert.equal(remember.items.size, 0);
  for (const text of [seat, "null", "{", '{"code":1}']) {
    context.mock.method(console, "warn", () => {});
    remember.setItem(key, text);
    assert.equal(await page().rejoin(), undefined);
  }
});

test("a rejoin needs the seat's own token and identity, and passes admit again", async (context) => {
  const admit = ({ ticket = "ada 0" }) => ticket !== "banned" && { id: ticket.split(" ")[0], ticket };
  const { t, ada, room } = await virtualTally(context, {}, { admit });
  const remember = storage();
  const page = (ticket) => t.lobby(Tally, { remember, auth: () => ticket });
  const seen = events(await page("bob 1").join(ada.code));
  const [[key, seat]] = remember.items;
  for (const [ticket, change] of [
    ["eve 1", {}],
    ["bob 1", { token: Array(16).fill(0) }],
    ["ada 1", { player: 1 }],
  ]) {
    remember.setItem(key, JSON.stringify({ ...JSON.parse(seat), ...change }));
    assert.equal(await page(ticket).rejoin(), undefined);
  }
  remember.setItem(key, seat);
  await assert.rejects(page("banned").rejoin(), { code: "FORBIDDEN" });
  assert.deepEqual(seen, []);
  assert.equal((await page("bob 2").rejoin()).playerId, 2);
  assert.equal(room().players.get(2).identity.ticket, "bob 2");
});

test("the newest tab wins, also over one that is cut off for longer than the grace time", async (context) => {
  const { t, ada, lobby } = await virtualTally(context);
  const first = events(ada);
  const twin = await lobby.rejoin();
  const second = events(twin);
  t.cut(twin, MINUTE);
  const third = events(await lobby.rejoin());
  await t.advance(2 * MINUTE);
  assert.deepEqual([first, second, third], [["close REPLACED"], ["reconnecting", "close REPLACED"], []]);
});

test("when resume fails the room rejoins, with a fresh ticket, and says that messages may be missing", async (context) => {
  const tickets = [];
  const { t, ada, room, log } = await virtualTally(
    context,
    {},
    { latency: 20, admit: ({ ticket }) => tickets.push(ticket) && "x" },
  );
  let count = 0;
  const bob = await t.lobby(Tally, { auth: async () => `ticket ${++count}` }).join(ada.code);
  const [seen, heard, watched] = [events(bob), collect(bob, "added"), []];
  bob.watch("players", { add: (_, id) => watched.push(`add ${id}`), remove: (_, id) => watched.push(`remove ${id}`) });
  const own = bob.state.players.get(2);
  t.cut(bob, MINUTE);
  const doubtful = bob.request("add", { n: 7 }).catch(({ code }) => code);
  await t.lobby(Tally).join(ada.code);
  await ada.request("add", { n: 0 });
  await ada.leave();
  await t.advance(40_000);
  bob.send("add", { n: 8 });
  await t.until(() => seen.length === 2 && heard.length > 0);

  assert.deepEqual(
    [seen, await doubtful, room().state.added.get(2)],
    [["reconnecting", "rejoin"], "OUTCOME_UNKNOWN", [8]],
  );
  assert.deepEqual([heard, watched], [[{ by: 2, n: 8 }], ["add 1", "add 2", "remove 1", "add 3"]]);
  assert.deepEqual([log, tickets.at(-1)], [["away 2", "leave 1", "rejoin 2"], `ticket ${count}`]);
  assert.ok(count > 1 && own.count === 0);
});

test("a reply to a lost session never answers the next one's request", async (context) => {
  const { t, ada } = await virtualTally(context);
  ada.request("add", { n: 0, millis: 50 }).catch(() => {});
  ada.client.flush();
  const again = await t.reload(ada);
  assert.deepEqual(await again.request("add", { n: 1 }), { count: 2 });
});

test("kept seats and their rooms give way at the limits", async (context) => {
  const { t, ada, log } = await virtualTally(
    context,
    {},
    { limits: { maxAwaiting: 2, maxRooms: 2, maxConnections: 2 } },
  );
  for (let i = 0; i < 3; i++) {
    (await t.lobby(Tally).join(ada.code)).client.close();
    await t.advance(10);
  }
  assert.deepEqual(log.splice(0), ["away 2", "away 3", "away 4", "leave 2 RESUME_FAILED"]);

  (await t.lobby(Tally).create()).client.close();
  await t.advance(10);
  log.length = 0;
  await t.lobby(Tally).create();
  assert.deepEqual(log, ["leave 1 RESUME_FAILED", "close"]);
  await ada.request("add", { n: 0 });
});

test("neither leave() on a room that has closed nor a stranger's rejoin forgets the seat", async (context) => {
  const { t, ada } = await virtualTally(context, {}, { admit: ({ ticket }) => ticket ?? "guest" });
  const remember = storage();
  const page = (ticket) => t.lobby(Tally, { remember, auth: () => ticket });
  const older = await page("bob").join(ada.code);
  await page("bob").rejoin();
  await older.leave();
  assert.equal(await page(undefined).rejoin(), undefined);
  assert.equal((await page("bob").rejoin()).playerId, 2);
});
