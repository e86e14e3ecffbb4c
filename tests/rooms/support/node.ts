// A party server as a program. OPTIONS are the server's, as JSON. It prints each room's events.
import { setTimeout as sleep } from "node:timers/promises";
import { defineRoom, Refusal, Server } from "tickwire/server";
import { chat, Party, record } from "./party.ts";

let received = 0;
const party = defineRoom(Party, {
  seats: 3,
  spectators: 1,
  createOnJoin: true,
  setup(room) {
    chat(room);
    room.on("join", (player, { name }) => {
      if (name === "eve") throw new Refusal("BANNED");
      player.send("say", { from: process.pid, text: `${player.identity}` });
    });
    room.on("close", () => sleep(50));
    record(room, { push: (line) => process.env.EVENTS && console.log(line) });
    room.handle("ready", () => room.lock());
    room.handle("move", (player, { x: millis }) => {
      player.send("over");
      setImmediate(() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, millis));
    });
    room.handle("upload", (player, { data }) => {
      if (data[0] !== received++ % 256) player.kick("out of order");
      player.send("count", { n: received });
    });
  },
});

const server = new Server({
  rooms: [party],
  admit: ({ ticket }) => ticket ?? "guest",
  admin: { port: 0 },
  store: false,
  ...JSON.parse(process.env.OPTIONS ?? "{}"),
});
const { port, adminPort } = await server.listen(0, "127.0.0.1");
console.log(`admin on http://127.0.0.1:${adminPort}`);
console.log(`listening on http://127.0.0.1:${port}`);
