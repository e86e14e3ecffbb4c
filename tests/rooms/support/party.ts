import { array, bytes, enumOf, int, optional, protocol, string } from "tickwire/protocol";
import { Lobby } from "tickwire/rooms";
import { defineRoom, Server } from "tickwire/server";
import { testServer } from "tickwire/testing";

export const Party = protocol("party", {
  options: { rounds: optional(int(1, 9)) },
  meta: { mode: enumOf("casual", "ranked"), map: "string", tags: array("string") },
  join: { name: optional(string(8)) },
  toRoom: {
    say: { text: "string" },
    play: { card: "u8" },
    ready: {},
    move: { x: "f32" },
    upload: { data: bytes("u32") },
  },
  replies: { play: { left: "u8" } },
  toPlayer: { say: { from: "u32", text: "string" }, count: { n: "u32" }, over: {} },
});

/** Runs for each room, unless a test gives its own `setup`. */
export function chat(room) {
  room.handle("say", (player, { text }) => room.broadcast("say", { from: player.id, text }));
  room.handle("play", (_, { card }) => ({ left: card - 1 }));
}

/** What the server logs is in `errors`, of which a test must take all that it expects. */
function withErrors(context, options) {
  const errors = [];
  const onError = (error) => errors.push(error);
  const check = () => context.assert.deepStrictEqual(errors, []);
  return { errors, check, options: { onError, ...options } };
}

/** A party server in virtual time, which closes with the test. */
export async function virtualParty(context, room = {}, server = {}) {
  const party = defineRoom(Party, { setup: chat, ...room });
  const { errors, check, options } = withErrors(context, { rooms: [party], ...server });
  const t = await testServer(options);
  context.after(() => t.close().then(check));
  return { t, party, errors, lobby: t.lobby(Party) };
}

/** The same on a loopback port, and with no store, so that its players stop when it does. */
export async function realParty(context, room = {}, given = {}) {
  const party = defineRoom(Party, { setup: chat, ...room });
  const { errors, check, options } = withErrors(context, { rooms: [party], store: false, ...given });
  const server = new Server(options);
  context.after(() => server.close().then(check));
  const { port, adminPort } = await server.listen(0, "127.0.0.1");
  const url = `http://127.0.0.1:${port}`;
  return { server, errors, url, port, adminPort, lobby: new Lobby(Party, { url }) };
}

/** The values of a message, as they arrive. */
export function collect(room, name) {
  const values = [];
  room.handle(name, (value) => void values.push(value));
  return values;
}

/** Holds how the room closed, once it has. */
export function ending(room) {
  const seen = { isClosed: false, error: undefined };
  room.on("close", ({ error }) => Object.assign(seen, { isClosed: true, error }));
  return seen;
}

/** Writes a room's events into `log`, such as "leave 2 KICKED". */
export function record(room, log) {
  for (const event of ["join", "away", "back"]) room.on(event, (player) => void log.push(`${event} ${player.id}`));
  room.on("leave", (player, error) => void log.push(`leave ${player.id} ${error?.code ?? ""}`.trim()));
  room.on("close", () => void log.push("close"));
}

/** Waits in real time. */
export async function eventually(condition, millis = 20_000) {
  for (const deadline = Date.now() + millis; !(await condition());) {
    if (Date.now() > deadline) throw new Error(`never held: ${condition}`);
    await new Promise((resolve) => setTimeout(resolve, 5));
  }
}
