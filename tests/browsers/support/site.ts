import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import { extname, join } from "node:path";
import manifest from "../../../package.json" with { type: "json" };

export const ROOT = join(import.meta.dirname, "../../..");

const TYPES = { ".js": "text/javascript", ".wasm": "application/wasm" };
const imports = Object.fromEntries(
  Object.entries(manifest.exports).map(([path, target]) => [`tickwire${path.slice(1)}`, target.default ?? target]),
);

/**
 * Serves the checkout, with `built` laid over it by absolute path. A page can import the package by name, and has
 * imported its `script` as the global promise `loading`.
 */
export async function serveSite(built = new Map<string, string>()) {
  const page = (script: string) => `<!doctype html>
    <meta charset="utf-8"><title>tickwire</title><link rel="icon" href="data:,">
    <script type="importmap">${JSON.stringify({ imports })}</script>
    <script>var loading = import(${JSON.stringify(script)});</script>`;
  const server = createServer(async (request, response) => {
    const { pathname, search } = new URL(request.url, "http://localhost");
    if (pathname === "/") return response.writeHead(200, { "content-type": "text/html" }).end(page(search.slice(1)));
    const path = join(ROOT, pathname);
    const file = built.get(path) ?? (await readFile(path).catch(() => undefined));
    response.writeHead(file ? 200 : 404, { "content-type": TYPES[extname(path)] ?? "text/plain" }).end(file);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    pageOf: (script: string) => `http://127.0.0.1:${server.address().port}/?${script}`,
    stop: () => server.close().closeAllConnections(),
  };
}
