import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { test } from "node:test";

const ROOT = join(import.meta.dirname, "../..");
const tracked = execFileSync("git", ["ls-files", "-z"], { cwd: ROOT, encoding: "utf8" }).split("\0");

const proseOf = (page) => readFileSync(join(ROOT, page), "utf8").replace(/^ *```[^]*?^ *```$/gm, "");

/** The anchors that GitHub gives a page's headings: a repeated one is numbered. */
function anchorsOf(page) {
  const anchors = new Set();
  for (const [, heading] of proseOf(page).matchAll(/^#+ (.+)$/gm)) {
    const words = heading.toLowerCase().replace(/[^\p{L}\p{N} _-]/gu, "");
    const slug = words.replaceAll(" ", "-");
    let anchor = slug;
    for (let repeat = 1; anchors.has(anchor); repeat++) anchor = `${slug}-${repeat}`;
    anchors.add(anchor);
  }
  return anchors;
}

function relativeLinksOf(page) {
  const text = proseOf(page).replace(/`[^`\n]*`/g, "");
  const links = text.matchAll(/\]\(([^)\s]+)|^\[[^\]]+\]: +(\S+)/gm);
  return Array.from(links, ([, inline, defined]) => inline ?? defined).filter((link) => !/^[a-z]+:/.test(link));
}

/** Only tracked files count, since a fresh clone has no others. */
function resolves(page, link) {
  const [path, anchor] = link.split("#").map(decodeURIComponent);
  const target = path ? posix.join(posix.dirname(page), path) : page;
  if (anchor !== undefined) return tracked.includes(target) && anchorsOf(target).has(anchor);
  return tracked.some((file) => file === target || file.startsWith(posix.join(target, "/")));
}

test("every relative link and anchor in the Markdown files resolves", () => {
  const pages = tracked.filter((file) => file.endsWith(".md"));
  const links = pages.flatMap((page) => relativeLinksOf(page).map((link) => ({ page, link })));
  assert.ok(links.some(({ link }) => link.includes("#")));
  assert.deepEqual(
    links.filter(({ page, link }) => !resolves(page, link)),
    [],
  );
});

test("the README links to every page of the manual", () => {
  const linked = relativeLinksOf("README.md");
  assert.deepEqual(
    tracked.filter((file) => /^docs\/.*\.md$/.test(file) && !linked.includes(file)),
    [],
  );
});
