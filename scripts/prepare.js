// Runs scripts/prepare with bash. On Windows npm has only cmd, but an install from git has Git, which brings one.
import { execFileSync, spawnSync } from "node:child_process";
import { join } from "node:path";

// Not the PATH's, which on Windows is that of a Linux subsystem. Git's programs are in mingw64/libexec/git-core.
const gitsBash = () => join(execFileSync("git", ["--exec-path"], { encoding: "utf8" }).trim(), "../../../bin/bash.exe");
const bash = process.platform === "win32" ? gitsBash() : "bash";
const { status, error } = spawnSync(bash, ["scripts/prepare"], {
  cwd: join(import.meta.dirname, ".."),
  stdio: "inherit",
});
if (error) console.error(`Building tickwire needs ${bash}: ${error.message}. Install its tarball instead.`);
process.exitCode = status ?? 1;
