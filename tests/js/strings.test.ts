import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { test } from "node:test";
import { Reader, Writer } from "tickwire";
import { hex, unhex } from "../support/packets.ts";
import vectors from "../vectors/strings.json" with { type: "json" };

test("every encoding writes and reads its vectors", () => {
  for (const { text, hex: bytes, ...options } of vectors.values) {
    assert.equal(hex(new Writer(options).writeUTF(text).toBytes()), bytes);
    const reader = new Reader(unhex(bytes), options);
    assert.deepEqual([reader.readUTF(), reader.bytesAvailable], [text, 0]);
  }
});

test("counts are right at their boundaries", () => {
  for (const { strings, length, count } of vectors.counts) {
    const text = "a".repeat(length);
    const bytes = new Writer({ strings }).writeUTF(text).toBytes();
    assert.equal(hex(bytes.subarray(0, -length)), count);
    assert.equal(new Reader(bytes, { strings }).readUTF(), text);
  }
});

test("an invalid string is refused, and nothing is read", () => {
  for (const { strings, hex: bytes, code } of vectors.invalid) {
    const reader = new Reader(unhex(bytes), { strings });
    assert.throws(() => reader.readUTF(), { code }, bytes);
    assert.equal(reader.position, 0);
  }
});

test("Java's limit counts its own, longer bytes", () => {
  const writer = new Writer({ strings: "java" });
  assert.throws(() => writer.writeUTF("😀".repeat(10_923)), { code: "OUT_OF_RANGE" });
  assert.equal(writer.writeUTF("😀".repeat(10_922)).length, 65_534);
});

test("importing the cursors needs no TextEncoder or TextDecoder, which a polyfill may add afterwards", () => {
  const script = `
    const { TextEncoder, TextDecoder } = globalThis;
    delete globalThis.TextEncoder;
    delete globalThis.TextDecoder;
    const { Reader } = await import("../../js/codec/reader.ts");
    const { Writer } = await import("../../js/codec/writer.ts");
    Object.assign(globalThis, { TextEncoder, TextDecoder });
    console.log(new Reader(new Writer().writeUTF("登录").toBytes()).readUTF());`;
  const options = { cwd: import.meta.dirname, encoding: "utf8" };
  assert.equal(execFileSync(process.execPath, ["--input-type=module", "-e", script], options), "登录\n");
});
