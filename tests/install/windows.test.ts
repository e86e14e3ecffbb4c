// What an install from git needs on Windows, as far as another system can tell.
import assert from "node:assert/strict";
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { run, temporaryFolder } from "./support/project.ts";
import { publishWorkingTree } from "./support/repository.ts";

const clone = temporaryFolder();
// As Git for Windows is set up by default.
await run(clone, ["git", "clone", "--config", "core.autocrlf=true", await publishWorkingTree(temporaryFolder()), "."]);
const files = (await run(clone, ["git", "ls-files", "--stage", "-z"]))
  .split("\0")
  .filter(Boolean)
  .map((line) => ({ mode: line.slice(0, 6), path: line.slice(line.indexOf("\t") + 1) }));
const paths = files.map(({ path }) => path);

test("every file has a name that Windows allows", () => {
  const illegal = /[<>:"\\|?*\p{Cc}]|[. ]$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/iu;
  assert.ok(paths.includes("scripts/prepare"));
  assert.deepEqual(
    paths.filter((path) => path.split("/").some((name) => illegal.test(name))),
    [],
  );
  // Of the 260 characters that a path may have, npm's cache takes about 100.
  assert.deepEqual(
    paths.filter((path) => path.length > 120),
    [],
  );
});

test("no two files or folders differ only by case", () => {
  const names = new Set(
    paths.flatMap((path) => path.split("/").map((_, at, parts) => parts.slice(0, at + 1).join("/"))),
  );
  const spellings = Map.groupBy(names, (name) => name.toLowerCase());
  assert.deepEqual(
    [...spellings.values()].filter((same) => same.length > 1),
    [],
  );
});

test("no file is a link", () => {
  assert.deepEqual(
    files.filter(({ mode }) => !mode.startsWith("100")),
    [],
  );
});

test("scripts, and the files that they read versions from, keep their line ends", async () => {
  for (const path of ["Cargo.toml", "Cargo.lock", ...paths.filter((path) => /^(scripts|bin)\//.test(path))]) {
    assert.ok(!(await readFile(join(clone, path), "utf8")).includes("\r"), path);
  }
});

test("prepare runs the bash of Git for Windows, or says that it is missing", async () => {
  const git = join(temporaryFolder(), "Program Files/Git");
  const onWindows = 'data:text/javascript,Object.defineProperty(process, "platform", { value: "win32" })';
  const prepare = () =>
    run(clone, ["node", "--import", onWindows, "scripts/prepare.js"], {
      GIT_EXEC_PATH: join(git, "mingw64/libexec/git-core"),
    });
  await assert.rejects(prepare(), /Building tickwire needs .*bash\.exe.*Install its tarball/);

  await mkdir(join(git, "bin"), { recursive: true });
  await writeFile(join(git, "bin/bash.exe"), '#!/bin/sh\necho "$PWD: $*"\n', { mode: 0o755 });
  assert.equal(await prepare(), `${clone}: scripts/prepare`);
});
