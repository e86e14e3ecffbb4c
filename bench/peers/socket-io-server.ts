// Echo and relay rooms on Socket.IO. Usage: socket-io-server.ts [recovery]
import { createServer } from "node:http";
import { Server } from "socket.io";
import parser from "socket.io-msgpack-parser";
import { announce } from "./announce.ts";

const http = createServer();
const io = new Server(http, {
  transports: ["websocket"],
  perMessageDeflate: false,
  serveClient: false,
  // The default parser sends binary data as two WebSocket messages.
  parser,
  connectionStateRecovery: process.argv[2] === "recovery" ? {} : undefined,
});
// Socket.IO's advice for saving memory: let go of each connection's HTTP request.
io.engine.on("connection", (connection: { request: unknown }) => (connection.request = null));

io.on("connection", (socket) => {
  const { kind, name } = socket.handshake.auth as { kind: string; name: string };
  void socket.join(name);
  socket.on("m", (body: unknown, acknowledge?: () => void) => {
    (kind === "echo" ? socket : socket.to(name)).emit("m", body);
    acknowledge?.();
  });
});
http.listen(0, "127.0.0.1", () => announce(http));
