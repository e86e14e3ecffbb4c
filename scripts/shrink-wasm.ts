// Shrinks wasm-bindgen's output in place, beyond what wasm-opt does alone.
// Usage: node scripts/shrink-wasm.ts FOLDER/NAME   (as wasm-bindgen's --out-dir and --out-name)
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { appendFileSync, readFileSync, writeFileSync } from "node:fs";
import { basename } from "node:path";

const [stem] = process.argv.slice(2);
if (!stem) throw new Error("usage: node scripts/shrink-wasm.ts FOLDER/NAME");

const FEATURES = "bulk-memory multivalue mutable-globals nontrapping-float-to-int reference-types sign-ext".split(" ");
const LETTERS = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
const IMPORT_MODULE = `"./${basename(stem)}_bg.js"`;

function binaryen(tool: string, args: string[], input?: string): string {
  const features = FEATURES.map((feature) => `--enable-${feature}`);
  return execFileSync(tool, [...features, ...args], { input, encoding: "utf8", maxBuffer: Infinity });
}

/**
 * wasm-bindgen leaves an entry in the function table for each kind of closure that js-sys could make, though the
 * glue calls those in use as exports. Pointing the entries at one function lets wasm-opt drop the rest.
 */
function dropUnusedClosures(text: string): string {
  let first: string | undefined;
  return text.replace(/^ \(elem .*/gm, (table) =>
    table.replace(/\$\S*closures::_::invoke[^ )]*/g, (name) => (first ??= name)),
  );
}

/** a to Z, then aa, ba and so on. */
function shortName(index: number): string {
  const rest = Math.floor(index / LETTERS.length);
  return LETTERS.charAt(index % LETTERS.length) + (rest ? shortName(rest - 1) : "");
}

/**
 * Renames what the wasm and its glue call each other by. The long names end in hashes, which do not compress.
 * Short names would fit the wasm of any other build too, so the first is this build's hash: another fails to link.
 */
function shortenNames(text: string, glue: string): { text: string; glue: string } {
  const build = `build_${createHash("sha256").update(text).digest("hex").slice(0, 8)}`;
  const names = new Map<string, string>();
  const shortText = text.replace(/(?<=^ \((?:import "[^"]+"|export) ")(?!memory")\w+/gm, (long) => {
    names.set(long, names.size ? shortName(names.size - 1) : build);
    return names.get(long) ?? long;
  });
  return {
    text: shortText.replaceAll(IMPORT_MODULE, '"$"'),
    glue: glue
      .replace(/(?<=\bwasm\.)\w+|\b__wb\w+(?=: )/g, (long) => names.get(long) ?? long)
      .replace(IMPORT_MODULE, '"$"'),
  };
}

/** Functions of a like size are often alike, and gzip finds repeats more cheaply when they are near. */
function sortFunctions(text: string): string {
  const definition = /^ \(func .*?^ \)$/gms;
  const sorted = (text.match(definition) ?? []).sort((a, b) => b.length - a.length);
  return text.replace(definition, () => sorted.pop() ?? "");
}

/** An enum that is a plain object of numbers is one that the minifier can inline. */
function plainEnums(glue: string): string {
  return glue.replace(/Object\.freeze\((\{[^}]*\})\)/g, (_, members: string) => members.replace(/ "\d+": "\w+",/g, ""));
}

/** Each closure has an owner in Rust that frees it, so the garbage collector need not watch them. */
function dropFinalizers(glue: string): string {
  return glue.replace(/^const CLOSURE_DTORS = [^;]+;$|^ +CLOSURE_DTORS\..*;$/gm, "");
}

/** The bundler has checked that what the glue imports is there. */
function trustImports(glue: string): string {
  return glue.replace(/typeof ([\w.]+) == 'function' \? \1 : notDefined\('[^']+'\)/g, "$1");
}

/** Asking a buffer whether it is detached costs a twentieth of a send. The glue's view of bytes knows more cheaply. */
function cheapenViewCheck(glue: string): string {
  const body = `const bytes = getUint8ArrayMemory0();
    return viewed === bytes ? cachedDataViewMemory0 : (cachedDataViewMemory0 = new DataView((viewed = bytes).buffer));`;
  return glue.replace(/^(function getDataViewMemory0\(\)) \{.*?^\}/ms, `let viewed;\n$1 { ${body} }`);
}

const original = dropUnusedClosures(binaryen("wasm-dis", [`${stem}_bg.wasm`]));
const { text, glue } = shortenNames(original, readFileSync(`${stem}.js`, "utf8"));
// The lowest kilobyte is the far end of the stack, and the module makes its own memory.
const assumptions = ["--low-memory-unused", "--zero-filled-memory"];
const passes = "-Oz --flatten --rereloop -Oz --monomorphize --flatten --rereloop -Oz -Oz".split(" ");
// Both help gzip: engines ignore alignment hints, and inlining a long function only adds locals.
const regular = ["--dealign", "--one-caller-inline-max-function-size", "20"];
const strip = ["--strip-debug", "--strip-producers", "--strip-target-features"];
const common = ["-", ...assumptions, ...regular, ...strip, "-o", `${stem}_bg.wasm`];
binaryen("wasm-opt", [...passes, ...common], text);
binaryen("wasm-opt", ["-Oz", ...common], sortFunctions(binaryen("wasm-dis", [`${stem}_bg.wasm`])));

// With these two, js/wasm.ts instantiates the module itself, and wasm-bindgen's loader drops out of the bundle.
const loader = "export { __wbg_get_imports as imports, __wbg_finalize_init as start };\n";
writeFileSync(`${stem}.js`, cheapenViewCheck(trustImports(dropFinalizers(plainEnums(glue)))) + loader);
appendFileSync(
  `${stem}.d.ts`,
  "export function imports(): WebAssembly.Imports;\nexport function start(instance: WebAssembly.Instance): InitOutput;\n",
);
