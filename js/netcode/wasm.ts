import { imports, start } from "../generated/tickwire_netcode.js";
import bytes from "../generated/tickwire_netcode_bg.wasm";
import { makeError } from "./error.ts";

let loaded = false;

/**
 * Starts the wasm on first use. It is small enough to compile on the spot, which spares games a second `init()`.
 * @internal
 */
export function load(): void {
  if (loaded) return;
  try {
    start(new WebAssembly.Instance(new WebAssembly.Module(bytes), imports()));
  } catch (cause) {
    throw makeError("INIT_FAILED", `could not start the netcode's wasm: ${String(cause)}`, { cause });
  }
  loaded = true;
}
