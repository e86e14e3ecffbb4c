// A user's project: a temporary folder outside the checkout, with tickwire installed as npm would give it to them.
import { execFile } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdtempSync, readdirSync, realpathSync, rmSync, statSync } from "node:fs";
import { copyFile, cp, mkdir, rename, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import manifest from "../../../package.json" with { type: "json" };

export const ROOT = join(import.meta.dirname, "../../..");

/** What the tests compile or pack stays here for the next run. */
export const CACHE = join(ROOT, "target/install");

/** The names by which a game imports the package's modules, but for the one that needs React. */
export const ENTRY_POINTS = Object.keys(manifest.exports)
  .filter((path) => manifest.exports[path].types && path !== "./react")
  .map((path) => `tickwire${path.slice(1)}`);

/** The path of a file in a package that only these tests install. */
export const tool = (path: string) => join(ROOT, "tests/install/node_modules", path);

/** Runs a program to its end and gives its standard output. A failure carries all that it printed. */
export function run(cwd: string, [program, ...args]: string[], env = {}): Promise<string> {
  return new Promise((resolve, reject) => {
    execFile(program, args, { cwd, env: { ...process.env, NO_COLOR: "1", ...env } }, (error, stdout) => {
      if (error) reject(new Error(`${error.message}\n${stdout}`));
      else resolve(stdout.trim());
    });
  });
}

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "tickwire-install-")));
process.once("exit", () => rmSync(scratch, { recursive: true, force: true }));

/** An empty folder, which lasts as long as the process. */
export const temporaryFolder = () => mkdtempSync(join(scratch, "project-"));

/** Changes when a file that may be packed does. */
function stampOfPackage(): string {
  const hash = createHash("sha256");
  function visit(path: string) {
    const stats = statSync(path);
    if (stats.isFile()) hash.update(`${path} ${stats.size} ${stats.ctimeMs}\n`);
    else for (const name of readdirSync(path)) if (name !== "node_modules") visit(join(path, name));
  }
  for (const path of ["package.json", "README.md", "LICENSE", ...manifest.files]) {
    if (!path.startsWith("!")) visit(join(ROOT, path));
  }
  return hash.digest("hex");
}

/** Packs what `scripts/build` left, and gives the tarball's path. That takes seconds, so the test files share one. */
export async function pack(): Promise<string> {
  const tarball = join(temporaryFolder(), `${manifest.name}-${manifest.version}.tgz`);
  const [shelf, stamp] = [join(CACHE, "tarball"), stampOfPackage()];
  try {
    await copyFile(join(shelf, stamp), tarball);
  } catch {
    await run(ROOT, ["npm", "pack", "--ignore-scripts", "--pack-destination", dirname(tarball)]);
    await mkdir(shelf, { recursive: true });
    for (const old of readdirSync(shelf)) if (old !== stamp) await rm(join(shelf, old), { force: true });
    // Another file's process must never find half of it.
    const part = join(CACHE, `tarball-${process.pid}`);
    await copyFile(tarball, part);
    await rename(part, join(shelf, stamp));
  }
  return tarball;
}

/** Makes a project of `tests/install/game/`, with nothing installed. */
export async function newProject(): Promise<string> {
  const folder = temporaryFolder();
  await cp(join(import.meta.dirname, "../game"), folder, { recursive: true });
  await writeFile(join(folder, "package.json"), JSON.stringify({ private: true, type: "module" }));
  return folder;
}

async function install(spec: string): Promise<string> {
  const folder = await newProject();
  await run(folder, ["npm", "install", "--prefer-offline", "--no-audit", "--no-fund", spec]);
  return folder;
}

const installs = new Map<string, Promise<string>>();

/** That project after `npm install SPEC`. npm runs once for each spec, and each call gets a copy. */
export async function newGame(spec: string): Promise<string> {
  if (!installs.has(spec)) installs.set(spec, install(spec));
  const folder = temporaryFolder();
  await cp(await installs.get(spec), folder, { recursive: true, verbatimSymlinks: true });
  return folder;
}

/** Runs one of the game's modules in Node, and gives what it heard from the room. */
export function playInNode(game: string, module: string, room: string): Promise<string> {
  const script = `import { play } from "./src/${module}.js"; console.log(await play("${room}"));`;
  return run(game, ["node", "--input-type=module", "--eval", script]);
}
