// Loads crates/node, and turns its errors into ours.
import { existsSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { describe, TickwireError, type ErrorCode } from "../codec/error.ts";

/**
 * A running server, as crates/node/src/lib.rs describes it.
 * @internal
 */
export interface Host {
  now(): number;
  run(until: number): void;
  take(): Buffer;
  submit(batch: Uint8Array): void;
}

/** @internal */
export interface Addon {
  Host: {
    start(config: string, wake: () => void): Host;
    simulate(config: string, seed: Buffer, previous?: Host): Host;
  };
  runCommand(argv: string[]): number;
}

const REMEDY =
  "Install a release's tarball, or one that scripts/pack has made on this kind of system. " +
  "In a bundled server, keep tickwire external.";

/** @internal */
export function loadAddon(): Addon {
  const platform = `${process.platform}-${process.arch}`;
  const file = fileURLToPath(new URL(`./native/${platform}.node`, import.meta.url));
  if (!existsSync(file))
    throw new TickwireError("INIT_FAILED", `there is no addon for ${platform} at ${file}. ${REMEDY}`);
  try {
    return createRequire(import.meta.url)(file) as Addon;
  } catch (cause) {
    throw new TickwireError("INIT_FAILED", `the addon does not load: ${describe(cause)}. ${REMEDY}`, { cause });
  }
}

/** @internal */
export function startHost(start: (hosts: Addon["Host"]) => Host): Host {
  const { Host } = loadAddon();
  try {
    return start(Host);
  } catch (cause) {
    const [, code = "INIT_FAILED", message = describe(cause)] =
      /^([A-Z_]+): (.*)/s.exec((cause as Error).message) ?? [];
    throw new TickwireError(code as ErrorCode, message);
  }
}
