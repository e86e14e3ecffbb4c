import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";

function codesIn(path: string, pattern: RegExp) {
  const text = readFileSync(new URL(`../../${path}`, import.meta.url), "utf8");
  return Array.from(text.matchAll(pattern), ([, code]) => code).sort();
}

test("Rust, TypeScript and the docs list the same error codes", () => {
  const rust = codesIn("crates/proto/src/error.rs", /^ +\w+ = "([A-Z_]+)",$/gm);
  assert.ok(rust.includes("CONNECT_TIMEOUT"));
  assert.deepEqual(codesIn("js/codec/error.ts", /^ +\| "([A-Z_]+)"/gm), rust);
  assert.deepEqual(codesIn("docs/errors.md", /^\| `([A-Z_]+)`/gm), rust);
});
