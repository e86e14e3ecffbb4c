// This folder is a package of its own, so it reaches tickwire by its path.
import type { TestContext } from "node:test";
import { Client, init } from "../../dist/tickwire.js";

await init();

/** A closed client that is destroyed when the test ends, and the codes of its warnings and errors. */
export function clientOf(t: TestContext, options) {
  const client = new Client(options);
  t.after(() => client.destroy());
  const warnings: string[] = [];
  for (const event of ["warning", "error"]) client.on(event, ({ code }) => warnings.push(code));
  return { client, warnings };
}

/** The next body of a command. */
export const next = (client, cmd) =>
  new Promise((resolve) => {
    const stop = client.observe(cmd, (body) => {
      stop();
      resolve(body);
    });
  });

/** The next "close" event. */
export const closing = (client) => new Promise((resolve) => client.on("close", resolve));

/** A `socket` option, and the messages that cross its sockets in either direction. */
export function watchedSocket() {
  const traffic = [];
  class Watched extends WebSocket {
    send(data) {
      traffic.push(data.slice());
      super.send(data);
    }
  }
  function socket(url) {
    const watched = new Watched(url);
    watched.addEventListener("message", ({ data }) => traffic.push(data.slice()));
    return watched;
  }
  return { socket, traffic };
}
