import { describe, fail, TickwireError } from "../codec/error.ts";
import { imports, start } from "../generated/tickwire.js";

let loading: Promise<void> | undefined;
let memory: WebAssembly.Memory | undefined;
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
    const made = await instantiate(imports());
    ({ memory } = start("instance" in made ? made.instance : made));
  };
  return (loading ??= loadOnce().catch((cause: unknown) => {
    loading = undefined;
    throw new TickwireError("INIT_FAILED", `could not load tickwire.wasm: ${describe(cause)}\n${remedy}`, { cause });
  }));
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
