// What a page downloads for each client: bundled, minified and gzipped alike.
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { build } from "esbuild";
import { fixed, type Report } from "../lab/report.ts";

const DIST = join(import.meta.dirname, "../../dist");
const MAX_BYTES = 60_000;

/** Each bundle has only what it takes to make a client. */
const OTHERS = {
  "tickwire, wasm inlined": 'export { init, Client } from "./tickwire.js"',
  "Socket.IO": 'export { io } from "socket.io-client"',
  Centrifuge: 'export { Centrifuge } from "centrifuge"',
  Colyseus: 'export { Client } from "@colyseus/sdk"',
};

/** All that Colyseus's row has. The state's decoder is in netcode's wasm, which this inlines. */
const WITH_ROOMS = 'export { Lobby } from "./rooms-slim.js"; export { map, protocol } from "./protocol.js"';

async function bundle(contents: string): Promise<Uint8Array[]> {
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: DIST },
    nodePaths: [join(import.meta.dirname, "../node_modules")],
    bundle: true,
    minify: true,
    legalComments: "none",
    format: "esm",
    target: "es2022",
    write: false,
  });
  return outputFiles.map((file) => file.contents);
}

/** The program that `scripts/test size` uses. Node's zlib gives other sizes. */
const gzip = (input: Uint8Array) => execFileSync("gzip", ["-9"], { input });

function weigh(label: string, files: Uint8Array[]) {
  const total = (parts: Uint8Array[]) => parts.reduce((sum, part) => sum + part.length, 0);
  return { label, minified: total(files), gzipped: total(files.map((file) => gzip(file))) };
}

/** Holds `tickwire/slim` and its wasm to their budget. */
export default async function download(): Promise<Report> {
  const wasm = readFileSync(join(DIST, "tickwire.wasm"));
  const slim = weigh("tickwire/slim, as shipped", [readFileSync(join(DIST, "slim.js")), wasm]);
  const rows = [
    slim,
    weigh("tickwire/slim, bundled", [...(await bundle('export { init, Client } from "./slim.js"')), wasm]),
    weigh("tickwire/slim, with rooms", [...(await bundle(WITH_ROOMS)), wasm]),
  ];
  for (const [label, entry] of Object.entries(OTHERS)) rows.push(weigh(label, await bundle(entry)));
  return {
    table: rows.map(({ label, minified, gzipped }) => ({
      client: label,
      "minified, bytes": fixed(minified),
      "gzipped, bytes": fixed(gzipped),
      "tickwire/slim's ratio": fixed(slim.gzipped / gzipped, 2),
    })),
    figures: [
      { label: slim.label, measured: "gzipped", score: { value: slim.gzipped, unit: " bytes", atMost: MAX_BYTES } },
    ],
    charts: [
      {
        title: "Download",
        caption: "KB, minified and gzipped; less is better",
        decimals: 1,
        bars: rows.map(({ label, gzipped }) => ({ label, value: gzipped / 1000 })),
      },
    ],
  };
}
