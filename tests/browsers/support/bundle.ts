// Bundles test files that were written for Node, to run in a page. The package itself stays out of the bundles.
import { join } from "node:path";
import { build, type Plugin } from "esbuild";
import { ROOT } from "./site.ts";

const standIn = (name: string) => join(import.meta.dirname, "../node", name);

const STAND_INS = {
  "node:test": standIn("test.ts"),
  "node:assert/strict": standIn("assert.ts"),
  "node:timers/promises": standIn("timers.ts"),
  "node:vm": standIn("vm.ts"),
  "node:fs": standIn("fs.ts"),
};
const PORTABLE_PACKAGES = ["protobufjs", "@vue/reactivity"];

/** Whatever is imported from this module is a function that tells the runner what the test needs. */
const nodeOnly = (name: string) => `
  const { needNode } = require(${JSON.stringify(STAND_INS["node:test"])});
  const get = (_, key) => function () { needNode(${JSON.stringify(name)} + "'s " + key); };
  module.exports = Object.create(new Proxy({}, { get }));`;

const nodeInPage: Plugin = {
  name: "node-in-page",
  setup(bundler) {
    bundler.onResolve({ filter: /^[^./]|\/process\.ts$/ }, ({ path, importer }) => {
      if (/^tickwire\b/.test(path)) return { path, external: true };
      if (path in STAND_INS) return { path: STAND_INS[path] };
      const isPortable = /node_modules|browsers\/node\//.test(importer) || PORTABLE_PACKAGES.includes(path);
      return isPortable ? undefined : { path, namespace: "node-only" };
    });
    bundler.onLoad({ filter: /./, namespace: "node-only" }, ({ path }) => ({
      contents: nodeOnly(path),
      resolveDir: ROOT,
    }));
  },
};

/** Gives each file's bundle under the file's own path, with `.js` for `.ts`. */
export async function bundleForPage(files: string[]): Promise<Map<string, string>> {
  const { outputFiles } = await build({
    entryPoints: files,
    outbase: ROOT,
    outdir: ROOT,
    write: false,
    bundle: true,
    format: "esm",
    // Not the checkout's, whose `paths` lead to declarations.
    tsconfigRaw: {},
    ignoreAnnotations: true,
    inject: [standIn("globals.ts")],
    plugins: [nodeInPage],
  });
  return new Map(outputFiles.map(({ path, text }) => [path, text]));
}
