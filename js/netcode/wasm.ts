import type * as Glue from "../generated/tickwire_netcode.js";
import bytes from "../generated/tickwire_netcode_bg.wasm";
import { GLUE_MODULE } from "../generated/tickwire_netcode_link.ts";
import { makeError } from "./error.ts";

/** The bundler resolves it, and runs the module at the call. */
declare function require(path: string): typeof Glue;

let loaded: typeof Glue | undefined;

/**
 * Starts the wasm on first use. It is small enough to compile on the spot, which spares games a second `init()`.
 * @internal
 */
export function wasm(): typeof Glue {
  if (loaded) return loaded;
  try {
    const glue = require("../generated/tickwire_netcode.js");
    const { exports } = new WebAssembly.Instance(new WebAssembly.Module(bytes), { [GLUE_MODULE]: glue });
    glue.__wbg_set_wasm(exports);
    (exports.__wbindgen_start as () => void)();
    return (loaded = glue);
  } catch (cause) {
    throw makeError("INIT_FAILED", `could not start the netcode's wasm: ${String(cause)}`, { cause });
  }
}
