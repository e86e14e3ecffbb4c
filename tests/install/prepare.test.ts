// When npm's `prepare` and scripts/pack build. A stand-in for scripts/build takes notes; git.test.ts runs the real one.
import assert from "node:assert/strict";
import { mkdir, readdir, readFile, rm, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { pathWith } from "./support/managers.ts";
import { ROOT, run, temporaryFolder } from "./support/project.ts";
import { publishWorkingTree } from "./support/repository.ts";

const repository = await publishWorkingTree(temporaryFolder());
const THE_PACKAGE = "client netcode devtools rooms\naddon\n";

/** A clone whose build leaves empty files under the real names, and gives `addonStatus` for the addon. */
async function newClone(addonStatus = 0) {
  const clone = temporaryFolder();
  await run(clone, ["git", "clone", repository, "."]);
  const build = `#!/bin/sh
    echo "$@" >>builds
    (cd "${ROOT}" && find dist -type d) | xargs mkdir -p
    if [ "$1" != addon ]; then (cd "${ROOT}" && find dist -type f ! -name '*.node') | xargs touch; exit; fi
    [ ${addonStatus} = 0 ] && touch dist/native/${process.platform}-${process.arch}.node
    exit ${addonStatus}`;
  await writeFile(join(clone, "scripts/build"), build);
  async function builtBy(...args: string[]) {
    await writeFile(join(clone, "builds"), "");
    await run(clone, ["npm", ...args]);
    return readFile(join(clone, "builds"), "utf8");
  }
  return { clone, builtBy };
}

test("npm pack builds a missing or stale package, and npm ci builds nothing", async () => {
  const { clone, builtBy } = await newClone();
  assert.equal(await builtBy("ci", "--omit=dev", "--no-audit"), "");
  assert.equal(await builtBy("pack"), THE_PACKAGE);
  assert.equal(await builtBy("run", "prepare"), "");
  await rm(join(clone, "dist/netcode.js"));
  assert.equal(await builtBy("run", "prepare"), THE_PACKAGE);
  await utimes(join(clone, "crates/proto/src/lib.rs"), new Date(), new Date(Date.now() + 60_000));
  assert.equal(await builtBy("run", "prepare"), THE_PACKAGE);
});

test("an addon that does not build stops a pack, but not an install", async () => {
  const { clone, builtBy } = await newClone(1);
  assert.equal(await builtBy("install", "--omit=dev", "--no-audit", "--prefer-offline"), THE_PACKAGE);
  await assert.rejects(builtBy("pack"), /command failed/);
  assert.deepEqual(
    (await readdir(clone)).filter((name) => name.endsWith(".tgz")),
    [],
  );
});

test("scripts/pack prints only the path of its tarball, and fails when npm does", async () => {
  const { clone } = await newClone();
  // As if the development tools were installed.
  await mkdir(join(clone, "node_modules"));
  await writeFile(join(clone, "node_modules/.package-lock.json"), "{}");
  const pack = async () => run(temporaryFolder(), [join(clone, "scripts/pack")], { PATH: await pathWith("npm") });

  const tarball = await pack();
  assert.equal(await readFile(join(clone, "builds"), "utf8"), "client netcode devtools rooms addon\n");
  assert.match(await run(clone, ["tar", "-tzf", tarball]), /^package\/docs\/install\.md$/m);
  await writeFile(join(clone, "package.json"), "{}");
  await assert.rejects(pack(), /must have name and version/);
});
