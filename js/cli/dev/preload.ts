// Runs in the game's server before its own code, and talks to `tickwire dev`.
import { registerHooks } from "node:module";
import { fileURLToPath } from "node:url";

// It was stopped before it had begun.
if (!process.connected) process.exit();
// The game's own workers and children must not inherit it.
process.execArgv = [];

registerHooks({
  load(url, context, next) {
    const isGames = url.startsWith("file:") && !url.includes("/node_modules/");
    if (isGames && process.connected) process.send?.(fileURLToPath(url));
    return next(url, context);
  },
});

// Unlike a signal, this also comes on Windows, and when the command is killed.
process.on("disconnect", () => {
  const isHeard = (["SIGINT", "SIGTERM"] as const).some((signal) => process.emit(signal, signal));
  if (!isHeard) process.exit();
});
process.channel?.unref();
