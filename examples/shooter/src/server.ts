import { join } from "node:path";
import { Server } from "tickwire/server";
import { shooter } from "./room.ts";

const server = new Server({ rooms: [shooter], www: join(import.meta.dirname, "../dist") });
const { port } = await server.listen(Number(process.env.PORT ?? 8084), process.env.HOST);
console.log(`listening on http://127.0.0.1:${port}`);
