// Puts the game's server behind Vite. Vite's own proxy would turn a page away while that restarts.
import type { EventEmitter } from "node:events";
import { request as ask, type IncomingMessage, type ServerResponse } from "node:http";
import type { Socket } from "node:net";
import { pipeline } from "node:stream";
import type { GameServer } from "./game-server.ts";

type Request = IncomingMessage & { originalUrl: string };

interface ViteServer {
  httpServer: EventEmitter;
  watcher: EventEmitter & { add(path: string): unknown };
  ws: { send(message: object): void };
  middlewares: { use(handler: (request: Request, response: ServerResponse, next: () => void) => void): unknown };
}

export function plugin(game: GameServer): object {
  function configureServer({ httpServer, watcher, ws, middlewares }: ViteServer): () => void {
    game.on("import", (path) => watcher.add(path));
    for (const event of ["add", "change"]) watcher.on(event, (path: string) => game.changed(path));

    let hasTurnedAway = false;
    game.on("start", () => {
      // Such a page may have given up.
      if (hasTurnedAway) ws.send({ type: "full-reload" });
      hasTurnedAway = false;
    });
    httpServer.on("upgrade", (request: IncomingMessage, page: Socket, head: Buffer) => {
      if (!request.url?.startsWith("/rooms/")) return;
      page.on("error", () => page.destroy());
      void game.connect().then((server) => {
        hasTurnedAway ||= !server;
        if (server) passSocket(request, head, page, server);
        else page.destroy();
      });
    });

    // Vite calls this after it has added its own, which serve the files.
    return () =>
      middlewares.use((request, response, next) => {
        if (/^\/(\?|$)|^[^?]*\.html(\?|$)/.test(request.originalUrl)) next();
        else void game.connect().then((server) => (server ? passRequest(request, response, server, next) : next()));
      });
  }
  return { name: "tickwire", configureServer };
}

function passSocket({ url, rawHeaders }: IncomingMessage, head: Buffer, page: Socket, server: Socket): void {
  const headers = rawHeaders.map((part, index) => (index % 2 === 0 ? `${part}: ` : `${part}\r\n`));
  server.write(`GET ${String(url)} HTTP/1.1\r\n${headers.join("")}\r\n`, "latin1");
  server.write(head);
  pipeline(page, server, () => undefined);
  pipeline(server, page, () => undefined);
}

/** As in production, a browser gets the page for an address that the game has no route for. */
function passRequest(request: Request, response: ServerResponse, server: Socket, next: () => void): void {
  const { originalUrl: path, method, headers } = request;
  const asking = ask({ path, method, headers, createConnection: () => server }, (answer) => {
    if (answer.statusCode === 404 && headers.accept?.includes("text/html")) {
      server.destroy();
      next();
    } else pipeline(answer, response.writeHead(Number(answer.statusCode), answer.headers), () => server.destroy());
  });
  request.pipe(asking).on("error", () => response.destroy());
}
