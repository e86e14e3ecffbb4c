import { load, type WasmSource } from "./wasm.ts";

export * from "./api.ts";

export type { WasmSource };

/**
 * Loads `tickwire.wasm`, by default from beside this module. Await it before making a `Client`; calling twice
 * is safe.
 */
export function init(
  source: WasmSource | Promise<WasmSource> = new URL("tickwire.wasm", import.meta.url),
): Promise<void> {
  return load(source);
}
