// When npm's `prepare` builds. A stand-in for scripts/build takes notes; git.test.ts runs the real one.
import assert from "node:assert/strict";
import { readFile, rm, utimes, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { test } from "node:test";
import { ROOT, run, temporaryFolder } from "./support/project.ts";
import { publishWorkingTree } from "./support/repository.ts";

test("npm pack builds a missing or stale package, and npm ci builds nothing", async () => {
  const clone = temporaryFolder();
  await run(clone, ["git", "clone", await publishWorkingTree(), "."]);
  await writeFile(join(clone, "scripts/build"), `#!/bin/sh\necho "$@" >>builds\ncp -R "${ROOT}/dist" .\n`);
  async function builtBy(...args: string[]) {
    await writeFile(join(clone, "builds"), "");
    await run(clone, ["npm", ...args]);
    return readFile(join(clone, "builds"), "utf8");
  }
  const thePackage = "client netcode devtools rooms addon\n";

  assert.equal(await builtBy("ci", "--omit=dev", "--no-audit"), "");
  assert.equal(await builtBy("pack"), thePackage);
  assert.equal(await builtBy("pack"), "");
  await rm(join(clone, "dist/netcode.js"));
  assert.equal(await builtBy("pack"), thePackage);
  await utimes(join(clone, "crates/proto/src/lib.rs"), new Date(), new Date(Date.now() + 60_000));
  assert.equal(await builtBy("pack"), thePackage);
});
