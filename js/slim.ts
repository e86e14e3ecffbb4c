import { load } from "./wasm.ts";

export * from "./api.ts";

/** Where `tickwire.wasm` comes from: its address, a response, its bytes, or the compiled module. */
export type WasmSource = string | URL | Response | BufferSource | WebAssembly.Module;

/**
 * Loads `tickwire.wasm`, by default from beside this module. Await it before making a `Client`; calling twice
 * is safe.
 */
export function init(
  source: WasmSource | Promise<WasmSource> = new URL("tickwire.wasm", import.meta.url),
): Promise<void> {
  return load(source);
}
