// `tickwire new`
import { cpSync, existsSync, mkdirSync, readdirSync, rmSync, statSync, writeFileSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { fail } from "../codec/error.ts";
import { copySources, packInto, readManifest, ROOT, writeManifest } from "./package.ts";

const TEMPLATES = ["starter", "cards", "shooter"];
const IGNORED = "node_modules\ndist\n.tickwire\n.env\n";

export function create(args: string[]): number {
  const options = { template: { type: "string", default: "starter" } } as const;
  const {
    values: { template },
    positionals: [name, ...more],
  } = parseArgs({ args, options, allowPositionals: true });
  if (!name || more.length > 0) fail("BAD_ARGUMENT", "name one folder, as in: tickwire new my-game");
  if (!TEMPLATES.includes(template))
    fail("BAD_ARGUMENT", `there is no template "${template}": there are ${TEMPLATES.join(", ")}`);
  const folder = resolve(name);
  if (existsSync(folder) && (!statSync(folder).isDirectory() || readdirSync(folder).length > 0)) {
    fail("BAD_ARGUMENT", `${name} is there already, and is not an empty folder`);
  }

  mkdirSync(folder, { recursive: true });
  try {
    write(folder, join(ROOT, "examples", template));
  } catch (error) {
    // Half a game would be in the way of the next try.
    for (const file of readdirSync(folder)) rmSync(join(folder, file), { recursive: true });
    throw error;
  }
  const cd = folder === process.cwd() ? "" : `  cd ${/^[\w./-]+$/.test(name) ? name : `"${name}"`}\n`;
  console.log(`Wrote a game into ${folder}. To play it:\n\n${cd}  npm install\n  npm run dev\n`);
  return 0;
}

function write(folder: string, template: string): void {
  copySources(template, folder);
  cpSync(join(ROOT, "examples/Dockerfile"), join(folder, "Dockerfile"));
  // npm leaves such files out of a package.
  writeFileSync(join(folder, ".gitignore"), IGNORED);
  writeFileSync(join(folder, ".dockerignore"), `${IGNORED}.git\n`);
  const manifest = readManifest(folder);
  const name =
    basename(folder)
      .toLowerCase()
      .replace(/[^a-z0-9]+/g, "-")
      .replace(/^-|-$/g, "") || "game";
  const tickwire = `file:vendor/${packInto(join(folder, "vendor"))}`;
  writeManifest(folder, { ...manifest, name, dependencies: { ...manifest.dependencies, tickwire } });
}
