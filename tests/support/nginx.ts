import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { startDaemon } from "./daemon.ts";

const MANUAL = readFileSync(join(import.meta.dirname, "../../docs/operations.md"), "utf8");

/** The flags that the manual gives a server behind nginx. */
export const documentedFlags = (
  /^tickwire-server serve (.*--trust-proxy.*)$/m.exec(MANUAL)?.[1] ?? assert.fail("the manual has no flags for nginx")
).split(" ");

/** The manual's nginx block, with each key of `changes` replaced by its value. */
export function documentedSite(changes: Record<string, string>): string {
  let site = /```nginx\n([^`]+)```/.exec(MANUAL)?.[1] ?? assert.fail("the manual has no nginx block");
  for (const [from, to] of Object.entries(changes)) {
    assert.ok(site.includes(from), `the manual's nginx block has no ${from}`);
    site = site.replaceAll(from, to);
  }
  return site;
}

/** Runs nginx in `folder` on a `site` that listens on `port`. The result ends it. */
export function startNginx(folder: string, site: string, port: number): Promise<() => Promise<void>> {
  const scratch = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((use) => `${use}_temp_path ${use};`);
  const main = "daemon off; master_process off; pid nginx.pid; error_log stderr crit; events {}";
  writeFileSync(join(folder, "nginx.conf"), `${main} http { access_log off; ${scratch.join(" ")}\n${site} }`);
  return startDaemon("nginx", ["-p", folder, "-c", "nginx.conf", "-e", "stderr"], port);
}
