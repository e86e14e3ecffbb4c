// Each way in which a test can go wrong, to show that the runner in the page notices.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";

test("passes", () => assert.deepEqual(new Map([[1, 2n]]), new Map([[1, 2n]])));
test("fails: other bytes", () => assert.deepEqual([Uint8Array.of(1)], [Uint8Array.of(2)]));
test("fails: a loose match", () => assert.deepEqual({ id: 1 }, { id: "1" }));
test("fails: another code", () => assert.rejects(Promise.reject(new Error()), { code: "ABORTED" }));
test("fails: in a subtest", (t) => t.test("inner", () => assert.throws(() => {})));
test("fails: in a hook", (t) => t.after(() => assert.fail()));
test("fails: uncaught", () => (setTimeout(() => assert.fail()), sleep(5000)));
test("fails: unhandled", () => (void Promise.reject(new Error()), sleep(5000)));
test("needs Node", () => assert.throws(() => execFileSync("true")));
