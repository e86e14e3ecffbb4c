// A tally server as a program. OPTIONS are the server's, as JSON, and PORT is its port.
import { Server } from "tickwire/server";
import { defineTally } from "./tally.ts";

const create = () => ({ total: 0, players: new Map(), added: new Map(), ballast: new Uint8Array(0) });
const setup = (room) => room.on("join", () => (room.state.ballast = new Uint8Array(Number(process.env.BALLAST ?? 0))));
const server = new Server({
  rooms: [defineTally({ create, setup })],
  admin: { port: 0 },
  ...JSON.parse(process.env.OPTIONS),
});
const { port, adminPort } = await server.listen(process.env.PORT ?? 0, "127.0.0.1");
console.log(`admin on http://127.0.0.1:${adminPort}`);
console.log(`listening on http://127.0.0.1:${port}`);
