// The server's close codes, as the typed errors that a game in a browser gets.
import assert from "node:assert/strict";
import { test } from "node:test";
import { join, playInRoom, playThroughGateway, RESUME } from "./support/players.ts";

// A global of the page.
declare const player;

async function assertEnding(who, error, code) {
  const ending = await who.ending();
  assert.deepEqual([ending.error, ending.code], [error, code]);
}

for (const [kind, options] of Object.entries({ plain: {}, resuming: RESUME })) {
  /** A resuming client names such a cause in "reconnecting", and then finds that its session is gone. */
  async function assertPassingCause(who, error, code) {
    if (kind === "plain") return assertEnding(who, error, code);
    assert.equal((await who.ending()).error, "RESUME_FAILED");
    assert.equal((await who.events())[0], `reconnecting ${error}`);
  }

  test(`${kind}: a newcomer is refused with the cause`, async (t) => {
    const { server, url } = await playInRoom(t, ["--seats", "2", "--max-rooms", "1"], options);
    for (const [address, error, code] of [
      [url, "ROOM_FULL", 4001],
      [`${server.wsUrl}/rooms/chess/main`, "BAD_ROOM", 4002],
      [`${server.wsUrl}/rooms/relay/second`, "SERVER_FULL", 4009],
    ] as const) {
      const refused = await join(t, address, options);
      await assertEnding(refused, error, code);
      assert.equal(refused.outcome, kind === "plain" ? "open" : error);
    }
  });

  test(`${kind}: a reserved command is BAD_MESSAGE`, async (t) => {
    const { near } = await playInRoom(t, [], options);
    await near.run(() => player.client.send(0xff01));
    await assertEnding(near, "BAD_MESSAGE", 4008);
  });

  test(`${kind}: a body with no room for the sender's id is PACKET_TOO_LARGE`, async (t) => {
    const { near } = await playInRoom(t, [], options);
    await near.run(() => player.client.send(1, new Uint8Array(65_528)));
    await assertEnding(near, "PACKET_TOO_LARGE", 4007);
  });

  test(`${kind}: SIGTERM is SHUTTING_DOWN`, async (t) => {
    const { near, server } = await playInRoom(t, ["--resume-grace", "300"], options);
    await server.stop();
    await assertPassingCause(near, "SHUTTING_DOWN", 4013);
  });

  test(`${kind}: a TCP server that resets, or is not there, is UPSTREAM_FAILED`, async (t) => {
    const { near, url, tcp, sockets } = await playThroughGateway(t, [], options);
    tcp.close();
    sockets[0].resetAndDestroy();
    await assertPassingCause(near, "UPSTREAM_FAILED", 4014);
    await assertEnding(await join(t, url, options), "UPSTREAM_FAILED", 4014);
  });
}

test("plain: a flood is RATE_LIMITED", async (t) => {
  const { near } = await playInRoom(t, ["--max-packet-rate", "500"], {});
  await near.send(5000);
  await assertEnding(near, "RATE_LIMITED", 4011);
});
