import { globSync } from "node:fs";
import { symlink } from "node:fs/promises";
import { delimiter, join } from "node:path";
import { temporaryFolder, tool } from "./project.ts";

// pnpm and Bun each have a package for the platform, which their install scripts would have linked.
const PROGRAMS = {
  npm: "npm12/bin/npm-cli.js",
  pnpm: "@pnpm/exe.*/pnpm",
  yarn: "@yarnpkg/cli-dist/bin/yarn.js",
  yarn1: "yarn1/bin/yarn.js",
  bun: "@oven/bun-*/bin/bun",
};

/** A PATH on which these tests' copy of a package manager comes first, under its usual name. */
export async function pathWith(manager: keyof typeof PROGRAMS): Promise<string> {
  const [program] = globSync(PROGRAMS[manager], { cwd: tool(".") });
  if (!program) throw new Error(`${manager} is not installed: run scripts/setup packages`);
  const folder = temporaryFolder();
  await symlink(tool(program), join(folder, manager.replace(/\d$/, "")));
  return `${folder}${delimiter}${process.env.PATH}`;
}
