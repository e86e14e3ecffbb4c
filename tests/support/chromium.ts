// Where Chromium is, and how to start it. Run as a program, it prints the path or fails.
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];
const MACOS_APPS = ["Chromium", "Google Chrome"].map((app) => `/Applications/${app}.app/Contents/MacOS/${app}`);

/** Flags that keep the browser from using the network on its own account. */
export const QUIET_FLAGS = [
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--disable-quic",
  "--no-first-run",
];

/** The browser that `TICKWIRE_CHROMIUM` names, or else the first one on PATH or in /Applications. */
export function findChromium(): string {
  const { TICKWIRE_CHROMIUM: chosen, PATH = "" } = process.env;
  const onPath = NAMES.flatMap((name) => PATH.split(delimiter).map((dir) => join(dir, name)));
  const found = (chosen ? [chosen] : [...onPath, ...MACOS_APPS]).find((path) => existsSync(path));
  if (found !== undefined) return found;
  throw new Error(
    chosen
      ? `TICKWIRE_CHROMIUM names no file: ${chosen}`
      : "Chromium is not on PATH: install it or set TICKWIRE_CHROMIUM",
  );
}

if (import.meta.main) console.log(findChromium());
