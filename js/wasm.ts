import { describe, fail, TickwireError } from "./error.ts";
import { imports, start } from "./generated/tickwire.js";

let loading: Promise<void> | undefined;
let memory: WebAssembly.Memory | undefined;
let ints = /* @__PURE__ */ new Int32Array();

/** Where `tickwire.wasm` comes from: its address, a response, its bytes, or the compiled module. */
export type WasmSource = string | URL | Response | BufferSource | WebAssembly.Module;

/**
 * Loads the wasm once. After a failure, the next call tries again.
 * @internal
 */
export function load(source: WasmSource | Promise<WasmSource>): Promise<void> {
  return (loading ??= instantiate(source).catch((cause: unknown) => {
    loading = undefined;
    throw new TickwireError("INIT_FAILED", `could not load tickwire.wasm: ${describe(cause)}`, { cause });
  }));
}

async function instantiate(promised: WasmSource | Promise<WasmSource>): Promise<void> {
  let source = await promised;
  if (typeof source === "string" || source instanceof URL) source = await fetch(source);
  if (source instanceof Response) {
    if (!source.ok) throw new Error(`${source.url} answered ${source.status}`);
    // Not streamed: that needs the server to know the file's type, and gains little on one this small.
    source = await source.arrayBuffer();
  }
  const module = source instanceof WebAssembly.Module ? source : await WebAssembly.compile(source);
  ({ memory } = start(await WebAssembly.instantiate(module, imports())));
}

/** @internal */
export function checkLoaded(): void {
  if (!memory) fail("NOT_INITIALIZED", "await init() before making a Client");
}

/**
 * All of wasm memory, until it next grows.
 * @internal
 */
export function wasmInts(): Int32Array {
  if (ints.length === 0 && memory) ints = new Int32Array(memory.buffer);
  return ints;
}
