import type { TestContext } from "node:test";
import { serveSockets } from "../../support/ws-server.ts";

/** A JSON-RPC server that answers each call with the sum of its two parameters. Gives its address. */
export const serveAdder = (t: TestContext) =>
  serveSockets(t, (socket) =>
    socket.on("message", (call) => {
      const { id, params } = JSON.parse(String(call));
      socket.send(JSON.stringify({ jsonrpc: "2.0", id, result: params[0] + params[1] }));
    }),
  );
