#!/usr/bin/env node
import { existsSync } from "node:fs";

const command = new URL("../dist/cli.js", import.meta.url);
if (Number.parseInt(process.versions.node) < 24) {
  console.error(`error: tickwire's command and server need Node 24 or later, and this is ${process.version}`);
  process.exit(1);
}
if (!existsSync(command)) {
  console.error(
    "error: this copy of tickwire is not built. Run scripts/pack in its checkout, and install the tarball.",
  );
  process.exit(1);
}
await import(command.href);
