// What `tickwire/slim` is in a bundler's development mode. Up to version 7, Vite's dev server moves a dependency's
// code away from its files, so here the default is a copy of the wasm inside the module.
import wasm from "./generated/tickwire_bg.wasm";
import { init as initFrom } from "./slim.js";

export * from "./slim.js";

export const init: typeof initFrom = (source) => initFrom(source ?? wasm);
