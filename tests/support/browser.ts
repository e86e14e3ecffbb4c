import { once } from "node:events";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { extname } from "node:path";
import { type Browser, chromium } from "playwright-core";
import { findChromium, QUIET_FLAGS } from "./chromium.ts";

const ROOT = new URL("../../", import.meta.url);
const CONTENT_TYPES: Partial<Record<string, string>> = { ".js": "text/javascript", ".wasm": "application/wasm" };
const BLANK_PAGE = `<!doctype html>
<meta charset="utf-8">
<title>tickwire</title>
<link rel="icon" href="data:,">
<script type="importmap">{ "imports": { "tickwire": "/dist/tickwire.js", "tickwire/slim": "/dist/slim.js", "tickwire/netcode": "/dist/netcode.js" } }</script>`;

/** Starts headless Chromium under Playwright. */
export function launchBrowser(): Promise<Browser> {
  return chromium.launch({ executablePath: findChromium(), args: QUIET_FLAGS });
}

/** A running page server. */
export interface PageServer {
  /** `http://127.0.0.1:PORT` */
  url: string;
  stop: () => Promise<void>;
}

/** Serves, on a free loopback port, the built package and a blank page in which `import("tickwire")` works. */
export async function serveBlankPage(): Promise<PageServer> {
  const server = createServer((request, response) => {
    const { pathname } = new URL(request.url ?? "/", "http://localhost");
    if (pathname === "/") response.writeHead(200, { "content-type": "text/html" }).end(BLANK_PAGE);
    else if (!pathname.startsWith("/dist/")) response.writeHead(404).end();
    else {
      readFile(new URL(`.${pathname}`, ROOT)).then(
        (file) =>
          response.writeHead(200, { "content-type": CONTENT_TYPES[extname(pathname)] ?? "text/plain" }).end(file),
        () => response.writeHead(404).end(),
      );
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    async stop() {
      server.close().closeAllConnections();
      await once(server, "close");
    },
  };
}
