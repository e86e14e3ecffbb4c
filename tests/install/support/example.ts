import { cp, readdir, symlink } from "node:fs/promises";
import { basename, join } from "node:path";
import { newGame, pack, ROOT, temporaryFolder } from "./project.ts";

/** A copy of an example, with the packed tickwire in place of its link to the checkout. */
export async function copyExample(name: string): Promise<string> {
  const [example, folder] = [join(ROOT, "examples", name), temporaryFolder()];
  await cp(example, folder, { recursive: true, filter: (path) => !["node_modules", "dist"].includes(basename(path)) });
  await cp(join(await newGame(await pack()), "node_modules"), join(folder, "node_modules"), { recursive: true });
  for (const dependency of await readdir(join(example, "node_modules"))) {
    if (dependency === "tickwire" || dependency.startsWith(".")) continue;
    await symlink(join(example, "node_modules", dependency), join(folder, "node_modules", dependency));
  }
  return folder;
}
