import { load } from "./bridge/wasm.ts";

export * from "./api.ts";

/** Either result of `WebAssembly.instantiate`. */
type Instantiated =
  | WebAssembly.Instance
  | {
      /** The running module. */
      instance: WebAssembly.Instance;
    };

/**
 * Where `tickwire.wasm` comes from: its address, a response, its bytes, the compiled module, or a function that
 * instantiates it with the imports that it is given.
 */
export type WasmSource =
  | string
  | URL
  | Response
  | BufferSource
  | WebAssembly.Module
  | ((imports: WebAssembly.Imports) => Instantiated | Promise<Instantiated>);

const REMEDY = "Give init() the address or bytes of this version's tickwire.wasm. A CSP needs 'wasm-unsafe-eval'.";

/**
 * Loads `tickwire.wasm`, by default from beside this module. Await it before making a `Client`; calling twice
 * is safe.
 */
export function init(source?: WasmSource | Promise<WasmSource>): Promise<void> {
  return load(async (imports) => {
    // Bundlers know this very expression, and copy the file.
    const given = (await source) ?? new URL("./tickwire.wasm", import.meta.url);
    // This comes first: a runtime that needs it may have no `URL`, `Response` or `WebAssembly`.
    if (typeof given === "function") return (given as (imports: WebAssembly.Imports) => Instantiated)(imports);
    return WebAssembly.instantiate(await read(given), imports);
  }, REMEDY);
}

async function read(source: WasmSource): Promise<BufferSource | WebAssembly.Module> {
  if (typeof source === "string" || source instanceof URL) {
    // Node's `fetch` reads no files, and bundlers would trip over an import of `node:fs`.
    const fs = /^file:/.test(source as string) && (globalThis as NodeGlobals).process?.getBuiltinModule?.("fs");
    if (fs) return fs.readFileSync(new URL(source));
    source = await fetch(source);
  }
  if (!(source instanceof Response)) return source;
  // Not streamed: that needs the server to know the file's type, and gains little on one this small.
  const bytes = await source.arrayBuffer();
  // Wasm starts with a zero, unlike the page that many servers send for any address.
  if (!source.ok || new Uint8Array(bytes)[0] !== 0) {
    throw new Error(`${source.url} answered ${source.status} with no wasm`);
  }
  return bytes;
}

interface NodeGlobals {
  process?: { getBuiltinModule?(name: "fs"): { readFileSync(file: URL): BufferSource } };
}
