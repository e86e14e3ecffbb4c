// The classic script, whose exports are the members of the global `tickwire`.
import { init as initBuiltIn } from "../index.ts";
import { init as initFrom } from "../slim.ts";

export * from "../api.ts";
export * as formats from "../formats/index.ts";

/** Starts the wasm inside the script, unless it is given another source, as a mini-game runtime's must be. */
export const init: typeof initFrom = (source) => (source === undefined ? initBuiltIn() : initFrom(source));
