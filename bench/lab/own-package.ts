// Lets the benchmarks import the built package by its name, though their own package.json is the nearer one.
import { registerHooks } from "node:module";

const parentURL = new URL("../../package.json", import.meta.url).href;

registerHooks({
  resolve: (name, context, next) => next(name, /^tickwire($|\/)/.test(name) ? { ...context, parentURL } : context),
});
