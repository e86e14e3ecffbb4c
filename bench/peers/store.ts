import { mkdirSync, mkdtempSync } from "node:fs";
import { join } from "node:path";

/** On the checkout's disk, since the system's temporary folder may be in memory. `scripts/bench` clears it. */
export function temporaryStore(): string {
  const stores = join(import.meta.dirname, "../../target/bench/stores");
  mkdirSync(stores, { recursive: true });
  return mkdtempSync(join(stores, "store-"));
}
