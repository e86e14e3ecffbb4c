import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { CACHE, ROOT, run } from "./project.ts";

/**
 * Commits the working tree to a repository of its own, and gives its `file:` URL. The same tree gets the same hash
 * at the same address, which is how Cargo knows that it has built it before. Only one test file may use an address.
 */
export async function publishWorkingTree(repository = join(CACHE, "tickwire.git")): Promise<string> {
  await run(ROOT, ["git", "init", "--bare", "--initial-branch=main", repository]);
  const signature = Object.entries({ NAME: "test", EMAIL: "test@localhost", DATE: "2000-01-01T00:00:00Z" });
  const env = Object.fromEntries(
    ["AUTHOR", "COMMITTER"].flatMap((role) => signature.map(([key, value]) => [`GIT_${role}_${key}`, value])),
  );
  const git = (...args: string[]) => run(ROOT, ["git", "--git-dir", repository, "--work-tree", ROOT, ...args], env);
  await git("read-tree", "--empty");
  await git("add", "--all");
  const commit = await git("commit-tree", "--no-gpg-sign", "-m", "The working tree", await git("write-tree"));
  await git("update-ref", "refs/heads/main", commit);
  return pathToFileURL(repository).href;
}
