// A user's project: a temporary folder outside the checkout, with tickwire installed as npm would give it to them.
import { execFile } from "node:child_process";
import { mkdtempSync, realpathSync, rmSync } from "node:fs";
import { cp, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import manifest from "../../../package.json" with { type: "json" };

export const ROOT = join(import.meta.dirname, "../../..");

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

/** Packs what `scripts/build` left, and gives the tarball's path. */
export async function pack(): Promise<string> {
  const folder = temporaryFolder();
  return join(folder, await run(ROOT, ["npm", "pack", "--ignore-scripts", "--pack-destination", folder]));
}

/** Makes a project of `tests/install/game/`, and runs `npm install SPEC` in it. */
export async function newGame(spec: string, env = {}): Promise<string> {
  const folder = temporaryFolder();
  await cp(join(import.meta.dirname, "../game"), folder, { recursive: true });
  await writeFile(join(folder, "package.json"), JSON.stringify({ private: true, type: "module" }));
  await run(folder, ["npm", "install", "--prefer-offline", "--no-audit", "--no-fund", spec], env);
  return folder;
}

/** Runs one of the game's modules in Node, and gives what it heard from the room. */
export function playInNode(game: string, module: string, room: string): Promise<string> {
  const script = `import { play } from "./src/${module}.js"; console.log(await play("${room}"));`;
  return run(game, ["node", "--input-type=module", "--eval", script]);
}
