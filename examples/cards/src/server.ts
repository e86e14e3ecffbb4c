import { Server } from "tickwire/server";
import { eights } from "./room.ts";

// An empty variable counts as unset.
const env = Object.fromEntries(Object.entries(process.env).filter(([, value]) => value));
const server = new Server({
  rooms: [eights],
  // Under `npm run dev`, Vite serves the page.
  www: env.TICKWIRE_DEV ? undefined : new URL("../dist", import.meta.url),
  allowOrigins: env.ORIGIN?.split(","),
  trustProxies: env.TRUST_PROXIES?.split(","),
  admin: env.ADMIN_PORT ? { port: env.ADMIN_PORT, host: env.ADMIN_HOST, token: env.ADMIN_TOKEN } : undefined,
  cluster: env.REDIS ? { redis: env.REDIS, secret: env.CLUSTER_SECRET ?? "", advertise: env.ADVERTISE } : undefined,
});
const host = env.HOST ?? "127.0.0.1";
const { port } = await server.listen(env.PORT ?? 8084, host);
if (!env.TICKWIRE_DEV) console.log(`listening on http://${host}:${port}`);
