import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { extname } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { type WebSocket, WebSocketServer } from "ws";

const ROOT = new URL("../../", import.meta.url);
const BUILT_FOLDERS = ["/dist/", "/target/bench/"];
/** An isolated page's clock has steps of 5 µs, not 100. */
const ISOLATION = { "cross-origin-opener-policy": "same-origin", "cross-origin-embedder-policy": "require-corp" };
const PAGE = `<!doctype html>
<script>
  const workers = [];
  new WebSocket("/control").onmessage = () => workers.push(new Worker("/worker.js", { type: "module" }));
</script>`;

/** What the browser talks to: the page, the scenario's bundle, the built files, and the sockets /control and /echo. */
export class Site {
  readonly #http: Server;
  readonly #sockets: WebSocketServer;

  /** Bundles a scenario and serves it on a free loopback port. The package is left as it was built. */
  static async serve(scenario: URL): Promise<Site> {
    const { outputFiles } = await build({
      stdin: {
        contents: `import * as tasks from ${JSON.stringify(fileURLToPath(scenario))};
          import { serveTasks } from "./worker.ts";
          serveTasks(tasks);`,
        resolveDir: import.meta.dirname,
      },
      alias: { tickwire: "/dist/tickwire.js" },
      external: BUILT_FOLDERS.map((folder) => `${folder}*`),
      bundle: true,
      format: "esm",
      target: "es2022",
      write: false,
    });
    const site = new Site(outputFiles.map((file) => file.text).join(""));
    await once(site.#http.listen(0, "127.0.0.1"), "listening");
    return site;
  }

  private constructor(workerScript: string) {
    this.#http = createServer((request, response) => {
      const { pathname } = new URL(request.url ?? "/", "http://localhost");
      const type = { "": "text/html", ".wasm": "application/wasm" }[extname(pathname)] ?? "text/javascript";
      const send = (body: string | Buffer) => response.writeHead(200, { "content-type": type, ...ISOLATION }).end(body);
      const refuse = () => response.writeHead(404).end();
      if (pathname === "/") send(PAGE);
      else if (pathname === "/worker.js") send(workerScript);
      else if (!BUILT_FOLDERS.some((folder) => pathname.startsWith(folder))) refuse();
      else readFile(new URL(`.${pathname}`, ROOT)).then(send, refuse);
    });
    this.#sockets = new WebSocketServer({ server: this.#http }).on("connection", (socket, request) => {
      if (request.url === "/control") this.#sockets.emit("caller", socket);
      else socket.on("message", (data, binary) => socket.send(data, { binary }));
    });
  }

  /** The page's address. */
  get url(): string {
    return `http://127.0.0.1:${(this.#http.address() as AddressInfo).port}/`;
  }

  /** The next page or worker to open /control. */
  async nextCaller(signal: AbortSignal): Promise<WebSocket> {
    const [socket] = (await once(this.#sockets, "caller", { signal })) as [WebSocket];
    return socket;
  }

  /** Stops listening and drops every connection. */
  close(): void {
    for (const socket of this.#sockets.clients) socket.terminate();
    this.#http.close().closeAllConnections();
  }
}
