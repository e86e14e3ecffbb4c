import { describe, fail, TickwireError } from "../codec/error.ts";
import type { Core } from "../generated/tickwire.js";
import { GLUE_MODULE } from "../generated/tickwire_link.ts";

let loading: Promise<void> | undefined;
let loaded: { Core: typeof Core; memory: WebAssembly.Memory } | undefined;
let bytes = /* @__PURE__ */ new Uint8Array();
let ints = /* @__PURE__ */ new Int32Array();

/**
 * Starts the wasm once. After a failure, whose message ends with `remedy`, the next call tries again.
 * @internal
 */
export function load(
  instantiate: (imports: WebAssembly.Imports) => Promise<WebAssembly.Instance | { instance: WebAssembly.Instance }>,
  remedy: string,
): Promise<void> {
  const loadOnce = async (): Promise<void> => {
    // Not imported at the top, since the glue makes a TextDecoder as soon as it runs.
    const glue = await import("../generated/tickwire.js");
    const made = await instantiate({ [GLUE_MODULE]: glue as object as WebAssembly.ModuleImports });
    const { exports } = "instance" in made ? made.instance : made;
    glue.__wbg_set_wasm(exports);
    (exports.__wbindgen_start as () => void)();
    loaded = { Core: glue.Core, memory: exports.memory as WebAssembly.Memory };
  };
  return (loading ??= loadOnce().catch((cause: unknown) => {
    loading = undefined;
    throw new TickwireError("INIT_FAILED", `could not load tickwire.wasm: ${describe(cause)}\n${remedy}`, { cause });
  }));
}

/** @internal */
export function wasm(): NonNullable<typeof loaded> {
  return loaded ?? fail("NOT_INITIALIZED", "await init() before making a Client");
}

/**
 * All of wasm memory, until it next grows and the view becomes empty.
 * @internal
 */
export function wasmBytes(): Uint8Array<ArrayBuffer> {
  if (bytes.length === 0) bytes = new Uint8Array(wasm().memory.buffer);
  return bytes;
}

/** @internal */
export function wasmInts(): Int32Array {
  if (ints.length === 0) ints = new Int32Array(wasm().memory.buffer);
  return ints;
}
