import { describe, fail, TickwireError } from "./error.ts";
import instantiate, { type InitInput } from "./generated/tickwire.js";

let loading: Promise<void> | undefined;
let memory: WebAssembly.Memory | undefined;
let ints = /* @__PURE__ */ new Int32Array();

/**
 * Loads the wasm once. After a failure, the next call tries again.
 * @internal
 */
export function load(source: InitInput | Promise<InitInput>): Promise<void> {
  return (loading ??= instantiate({ module_or_path: source }).then(
    (exports) => {
      memory = exports.memory;
    },
    (cause: unknown) => {
      loading = undefined;
      throw new TickwireError("INIT_FAILED", `could not load tickwire.wasm: ${describe(cause)}`, { cause });
    },
  ));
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
