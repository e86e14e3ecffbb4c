// Shrinks wasm-bindgen's output in place, beyond what wasm-opt does alone.
// Usage: node scripts/shrink-wasm.ts WASM GLUE
import { execFileSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";

const [wasmPath, gluePath] = process.argv.slice(2);
if (!wasmPath || !gluePath) throw new Error("usage: node scripts/shrink-wasm.ts WASM GLUE");

const FEATURES = [
  "bulk-memory",
  "multivalue",
  "mutable-globals",
  "nontrapping-float-to-int",
  "reference-types",
  "sign-ext",
];

const IMPORT_MODULE = '"./tickwire_bg.js"';

/** The functions of Rust's standard library that never return, but format a message and abort. */
const PANICS =
  /panicking|slice_index_fail|slice_error_fail|len_mismatch_fail|(unwrap|expect|assert)_failed|panic_already|capacity_overflow|handle_(alloc_)?error/;

function binaryen(tool: string, args: string[], input?: string): string {
  const features = FEATURES.map((feature) => `--enable-${feature}`);
  return execFileSync(tool, [...features, ...args], { input, encoding: "utf8", maxBuffer: Infinity });
}

/** A browser never shows a panic's message, only the trap that follows it, so the trap is all that must stay. */
function trapAtOnce(text: string): string {
  const functions = /^( \(func (\$\S+).*\n)(?: {2}.*\n)+/gm;
  const trapped = text.replace(functions, (whole, signature: string, name: string) =>
    PANICS.test(name) ? `${signature}  (unreachable)\n` : whole,
  );
  if (trapped === text) throw new Error("found no panic function: has the wasm lost its names?");
  return trapped;
}

/** Renames what the wasm and its glue call each other by. The long names end in hashes, which do not compress. */
function shortenNames(text: string, glue: string): { text: string; glue: string } {
  const names = new Map<string, string>();
  const shortText = text.replace(/(?<=^ \((?:import "[^"]+"|export) ")(?!memory")\w+/gm, (long) => {
    names.set(long, `$${names.size.toString(36)}`);
    return names.get(long) ?? long;
  });
  return {
    text: shortText.replaceAll(IMPORT_MODULE, '"$"'),
    glue: glue
      .replace(/(?<=\bwasm\.)\w+|\b__wb\w+(?=: )/g, (long) => names.get(long) ?? long)
      .replace(IMPORT_MODULE, '"$"'),
  };
}

const { text, glue } = shortenNames(trapAtOnce(binaryen("wasm-dis", [wasmPath])), readFileSync(gluePath, "utf8"));
const passes = ["-Oz", "--converge", "--strip-debug", "--strip-producers", "--strip-target-features"];
binaryen("wasm-opt", ["-", ...passes, "-o", wasmPath], text);
writeFileSync(gluePath, glue);
