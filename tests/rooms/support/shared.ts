import { defineRoom } from "tickwire/server";
import { testServer } from "tickwire/testing";

/** One room of `protocol` in virtual time, with its first player. A test must take from `errors` all that is logged. */
export async function sharedRoom(context, protocol, options, server = {}) {
  const errors = [];
  const definition = defineRoom(protocol, { setup: () => undefined, ...options });
  const t = await testServer({ rooms: [definition], onError: (error) => errors.push(error), ...server });
  context.after(() => t.close().then(() => context.assert.deepStrictEqual(errors, [])));
  const lobby = t.lobby(protocol);
  const ada = await lobby.create();
  const room = t.room(definition, ada.code);
  return { t, errors, lobby, ada, room, state: room.state };
}

/** The states that a player gets from now on. */
export function states(room) {
  const seen = [];
  room.on("state", (state) => seen.push(state));
  return seen;
}
