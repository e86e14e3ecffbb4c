import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { startDaemon } from "../support/daemon.ts";
import { freePort } from "../support/free-port.ts";

const ROOT = join(import.meta.dirname, "../..");

test("the README's game has its types, and plays", async (context) => {
  // Inside the package, which can import itself by name.
  const [game, port] = [mkdtempSync(join(ROOT, "target/readme-")), await freePort()];
  context.after(() => rmSync(game, { recursive: true }));
  const readme = readFileSync(join(ROOT, "README.md"), "utf8")
    .replace("listen(8084", '$&, "127.0.0.1"')
    .replaceAll("8084", `${port}`);
  for (const [, code, file] of readme.matchAll(/^```ts\n(\/\/ (\S+)\n[^]*?)^```$/gm))
    writeFileSync(join(game, file), code);
  const config = { extends: "../../tsconfig.json", include: ["."] };
  writeFileSync(join(game, "tsconfig.json"), JSON.stringify(config));
  execFileSync(join(ROOT, "node_modules/.bin/tsc"), { cwd: game, stdio: "inherit" });

  const stop = await startDaemon("env", ["-C", game, "node", "server.ts"], port);
  const page = spawn("node", ["page.ts"], { cwd: game, stdio: ["ignore", "pipe", "inherit"], timeout: 20_000 });
  let printed = "";
  page.stdout.on("data", (text) => (printed += text).includes("=>") && page.kill());
  await once(page, "close");
  await stop();
  assert.match(printed, /Map\(1\) { 1 => 1 }/);
});
