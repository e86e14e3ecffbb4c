// The package that this command came with.
import { execSync } from "node:child_process";
import { cpSync, existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";

export const ROOT = join(import.meta.dirname, "..");

/** What a checkout may have beside an example's sources. */
const LEFTOVERS = ["node_modules", "dist", ".tickwire", "package-lock.json", ".npmrc"];

export interface Manifest {
  name: string;
  version: string;
  files: string[];
  scripts?: unknown;
  dependencies?: Record<string, string>;
  devDependencies?: unknown;
}

export function readManifest(folder = ROOT): Manifest {
  return JSON.parse(readFileSync(join(folder, "package.json"), "utf8")) as Manifest;
}

export function writeManifest(folder: string, manifest: Manifest): void {
  writeFileSync(join(folder, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);
}

export function copySources(from: string, to: string): void {
  cpSync(from, to, { recursive: true, filter: (path) => path === from || !LEFTOVERS.includes(basename(path)) });
}

/** Writes it as a tarball into `folder`, and returns that file's name. */
export function packInto(folder: string): string {
  const [manifest, copy] = [readManifest(), mkdtempSync(join(tmpdir(), "tickwire-"))];
  try {
    for (const path of [...manifest.files, "README.md", "LICENSE"]) {
      if (existsSync(join(ROOT, path))) copySources(join(ROOT, path), join(copy, path));
    }
    // It is built, and so has nothing to run.
    writeManifest(copy, { ...manifest, scripts: undefined, devDependencies: undefined });
    // Through a shell, since on Windows npm is a script.
    execSync("npm pack --silent --no-dry-run --pack-destination .", {
      cwd: copy,
      stdio: ["ignore", "ignore", "inherit"],
    });
    const name = `${manifest.name}-${manifest.version}.tgz`;
    cpSync(join(copy, name), join(folder, name));
    return name;
  } finally {
    rmSync(copy, { recursive: true, force: true });
  }
}
