import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { launch } from "../../support/process.ts";
import { eventually } from "./party.ts";
import { events, upTo } from "./tally.ts";

export const TALLY_NODE = join(import.meta.dirname, "tally-node.ts");
/** So that tests do not wait for the backoff. */
export const EAGER = { reconnect: { minDelay: 20, maxDelay: 100 } };

export function temporaryFolder(context) {
  const folder = mkdtempSync(join(tmpdir(), "tickwire-store-"));
  context.after(() => rmSync(folder, { recursive: true, force: true, maxRetries: 5 }));
  return folder;
}

/** A tally server in a process of its own, which is killed with the test. */
export async function startTally(context, options, env = {}) {
  const server = await launch("node", [TALLY_NODE], { ...process.env, OPTIONS: JSON.stringify(options), ...env });
  context.after(() => server.stop("SIGKILL"));
  return server;
}

/** Has each room send and request without pause. The function that it returns stops that, and checks that all came once. */
export function keepBusy(context, rooms) {
  const players = rooms.map((room) => {
    context.after(() => room.client.close());
    const player = { room, seen: events(room), sent: 0, heard: [], replies: [] };
    room.handle("added", ({ by, n }) => void (by === room.playerId && player.heard.push(n)));
    return player;
  });
  const timer = setInterval(() => {
    for (const player of players) {
      const n = player.sent++;
      if (n % 4 > 0) player.room.send("add", { n });
      else
        player.replies.push(
          player.room.request("add", { n, millis: n % 5 }).then(({ count }) => count - 1 - n, String),
        );
    }
  }, 10);
  context.after(() => clearInterval(timer));
  return async () => {
    clearInterval(timer);
    for (const { room, seen, sent, heard, replies } of players) {
      assert.deepEqual(new Set(await Promise.all(replies)), new Set([0]));
      await eventually(() => heard.length >= sent);
      assert.deepEqual([heard, room.state.players.get(room.playerId).count], [upTo(sent), sent]);
      assert.deepEqual(
        seen.filter((event) => event !== "reconnecting"),
        [],
      );
    }
  };
}
