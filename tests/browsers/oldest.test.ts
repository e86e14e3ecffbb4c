// The oldest browsers in docs/install.md are enough for the syntax, the APIs and the wasm features that the build uses.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import compat from "@mdn/browser-compat-data" with { type: "json" };
import { transformSync } from "esbuild";
import { apisOf, firstVersion } from "./support/apis.ts";
import { ROOT } from "./support/site.ts";

const BROWSERS = ["chrome", "firefox", "safari"];

/** By the first cell of their row in the manual's table. */
const PARTS = {
  "the client and the presets": {
    bundles: ["tickwire.js", "slim.js", "formats.js", "tickwire.global.js"],
    sources: ["global/index.ts", "generated/tickwire.js"],
    wasm: "tickwire_bg.wasm",
  },
  netcode: {
    bundles: ["netcode.js"],
    sources: ["netcode/index.ts", "generated/tickwire_netcode.js"],
    wasm: "tickwire_netcode_bg.wasm",
  },
  devtools: { bundles: ["devtools.js"], sources: ["devtools/index.ts"] },
};

/** All that a wasm file may use beyond the first standard, by binaryen's name and by MDN's. */
const WASM_FEATURES = {
  "bulk-memory": "bulk-memory-operations",
  "bulk-memory-opt": "bulk-memory-operations",
  multivalue: "multi-value",
  "nontrapping-float-to-int": "non-trapping-float-to-int-conversions",
  "reference-types": "reference-types",
  "sign-ext": "sign-extension-operations",
};

/** The code looks whether these exist, and does without. */
const OPTIONAL_APIS = ["Symbol.dispose"];

const read = (path: string) => readFileSync(join(ROOT, path), "utf8");

for (const [part, { bundles, sources, wasm }] of Object.entries(PARTS)) {
  const row = new RegExp(`^\\| ${part} \\| (.+) \\|$`, "m").exec(read("docs/install.md"))[1];
  const oldest = row.split(" | ").map(Number);
  const lacking = (entry) => BROWSERS.filter((browser, i) => !(firstVersion(entry, browser) <= oldest[i]));

  test(`${part}: esbuild finds no syntax to rewrite for ${oldest.join(", ")}`, () => {
    const target = BROWSERS.map((browser, i) => `${browser}${oldest[i]}`);
    // esbuild asks for the newest Unicode tables, and the only property in use is the category Cs.
    const supported = { "regexp-unicode-property-escapes": true };
    for (const bundle of bundles) {
      const code = read(`dist/${bundle}`);
      assert.ok(transformSync(code, { target, supported }).code === transformSync(code).code, bundle);
    }
  });

  test(`${part}: those browsers have every API that it names`, () => {
    const apis = apisOf(sources.map((source) => join(ROOT, "js", source)));
    assert.ok(apis.has("TextDecoder.decode"));
    const missing = [...apis].filter(([name, entry]) => !OPTIONAL_APIS.includes(name) && lacking(entry).length > 0);
    assert.deepEqual(
      missing.map(([name, entry]) => `${name} in ${lacking(entry).join(", ")}`),
      [],
    );
  });

  if (!wasm) continue;
  test(`${part}: those browsers have every feature that its wasm uses`, () => {
    const flags = Object.keys(WASM_FEATURES).map((feature) => `--enable-${feature}`);
    execFileSync("wasm-opt", ["--quiet", "--mvp-features", ...flags, join(ROOT, "js/generated", wasm)]);
    for (const feature of [...Object.values(WASM_FEATURES), "BigInt-to-i64-integration"]) {
      assert.deepEqual(lacking(compat.webassembly[feature]), [], feature);
    }
  });
}
