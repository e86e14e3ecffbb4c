import wasm from "./generated/tickwire_bg.wasm";
import { load } from "./bridge/wasm.ts";

export * from "./api.ts";

/** Starts the wasm that is built into this module. Await it before making a `Client`; calling twice is safe. */
export function init(): Promise<void> {
  return load((imports) => WebAssembly.instantiate(wasm, imports), "A CSP needs 'wasm-unsafe-eval'.");
}
