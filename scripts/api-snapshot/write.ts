// Writes the public API, as text files, into the folder that its argument names. scripts/api runs it.
import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import { readEntryPoints, type EntryPoint } from "./declarations.ts";
import { tidyRustItems } from "./rust-items.ts";

interface Crate {
  name: string;
  features: Record<string, string[]>;
  /** `null` unless the crate has `publish = false`. */
  publish: unknown;
}

const [folder] = process.argv.slice(2);
if (folder === undefined) throw new Error("usage: write.ts FOLDER");

const run = (program: string, ...args: string[]): string => execFileSync(program, args, { encoding: "utf8" });
const read = (path: string): string => readFileSync(path, "utf8");

/** The groups of each match. With none, the text has changed its shape, and the snapshot would guard nothing. */
function findAll(text: string, pattern: RegExp): string[][] {
  const matches = Array.from(text.matchAll(pattern), (match) => match.slice(1));
  if (!matches.length) throw new Error(`nothing matches ${String(pattern)} any more`);
  return matches;
}

function typescript({ exports, declarations }: EntryPoint): string[] {
  const printer = ts.createPrinter({ removeComments: true, newLine: ts.NewLineKind.LineFeed });
  const printed = declarations.map((node) => printer.printNode(ts.EmitHint.Unspecified, node, node.getSourceFile()));
  // The list of exports says what is exported. A declaration's own keyword speaks only of its file.
  const bare = printed.map((text) => `\n${text.replace(/^(export )?(declare )?/, "")}`);
  return [...exports.map((name) => `export ${name}`), ...bare];
}

function rust({ name, features }: Crate): string[] {
  const items = run("target/debug/rust-api", `target/doc/${name.replaceAll("-", "_")}.json`);
  return [...Object.keys(features).map((feature) => `feature ${feature}`), ...tidyRustItems(items)];
}

function errorCodes(): string[] {
  const closeCodes = findAll(read("crates/proto/src/close_codes.rs"), /\((\d+), ErrorCode::(\w+)\)/g);
  const numbers = new Map(closeCodes.map(([number, variant]) => [variant, number]));
  const codes = findAll(read("crates/proto/src/error.rs"), /^ +(\w+) = "(\w+)",$/gm);
  return codes.map(([variant, code]) => [code, numbers.get(variant)].join(" ").trim()).sort();
}

/** Each command's usage line and flags, without the prose. */
function flags(): string[] {
  const help = (...command: string[]): string => run("target/release/tickwire-server", ...command, "-h");
  return findAll(help(), /^ {2}(?!help )(\w+) /gm).flatMap((command) => {
    const text = help(...command);
    const options = findAll(text, /^ +((?:-\w, )?--[\w-]+(?: <\S+>)?).*?( \[default: .*\])?$/gm);
    return [...findAll(text, /^Usage: (.*)$/gm).flat(), ...options.map((parts) => `  ${parts.join("")}`).sort()];
  });
}

function http(): string[] {
  const source = (...paths: string[]): string => paths.map((path) => read(`crates/server/src/${path}.rs`)).join("");
  const routes = (file: string): string[] =>
    findAll(source(`http/${file}`), /\.route\(\s*"(.+?)",\s*(\w+)\(/g)
      .map(([path, method]) => `${String(method).toUpperCase()} ${String(path)}`)
      .sort();
  // The library adds "_total" to a counter's name.
  const metrics = source("metrics", "cluster/route");
  const counters = findAll(metrics, /(\w+): (?:Counter|Family)/g).flat();
  const names = findAll(metrics, /\(\s*"([a-z_]+)",\s*"[A-Z].*\.(\w+)(?:\.clone\(\))?\)/g).map(
    ([name, field]) => `metric tickwire_${String(name)}${counters.includes(String(field)) ? "_total" : ""}`,
  );
  return [...routes("routes"), ...routes("admin").map((route) => `admin ${route}`), ...names.sort()];
}

const { packages } = JSON.parse(run("cargo", "metadata", "--no-deps", "--format-version=1")) as { packages: Crate[] };
const files = new Map([
  ...readEntryPoints().map((entry) => [`npm-${entry.name.replaceAll("/", "-")}`, typescript(entry)] as const),
  ...packages.filter(({ publish }) => publish === null).map((crate) => [`crate-${crate.name}`, rust(crate)] as const),
  ["error-codes", errorCodes()],
  ["server-flags", flags()],
  ["server-http", http()],
]);
mkdirSync(folder, { recursive: true });
for (const [name, lines] of files) writeFileSync(join(folder, `${name}.txt`), `${lines.join("\n")}\n`);
