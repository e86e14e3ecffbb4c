// A player in Node, who speaks the page's own messages and keeps all that the server says.
import type { TestContext } from "node:test";
import { Client, init } from "tickwire";
import * as messages from "../../../www/src/protocol.ts";
import { until } from "../../support/clock.ts";

await init();

/** Logs in to a room. `heard.Snapshot` and the like list the messages. */
export async function enter(t: TestContext, server: { wsUrl: string }, name: string, room = t.name) {
  const client = new Client({ url: `${server.wsUrl}/rooms/arena/${encodeURIComponent(room)}` });
  t.after(() => client.destroy());
  const heard = {};
  for (const type of Object.values(messages)) {
    heard[type.name] = [];
    client.handle(type, (message) => heard[type.name].push(message));
  }
  const closed = new Promise((resolve) => client.on("close", resolve));
  await client.connect();
  client.send(messages.LogIn, { name, live: true, key: BigInt(Math.floor(Math.random() * 2 ** 53)) });
  await until(() => heard.Confirmed.length);
  let number = 0;
  const steer = (x: number, y: number) => client.send(messages.Input, { number: ++number, x, y });
  return { client, heard, closed, steer };
}
