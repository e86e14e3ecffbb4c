// Stops the process's servers in good order on SIGTERM and Ctrl-C.

const SIGNALS = ["SIGTERM", "SIGINT"] as const;
const ECHO_MILLIS = 1000;
const closers = new Set<() => Promise<void>>();

function listen(how: "prependListener" | "off"): void {
  for (const signal of SIGNALS) process[how](signal, onSignal);
}

function onSignal(signal: NodeJS.Signals): void {
  // So that a second signal ends the process at once.
  listen("off");
  // A game that listens too has more to do, and ends the process itself.
  const isAlone = process.listenerCount(signal) === 0;
  // But `tickwire dev` and npm pass on the terminal's signal, which then comes twice.
  const ignore = (): void => undefined;
  process.on(signal, ignore);
  setTimeout(() => process.off(signal, ignore), ECHO_MILLIS).unref();
  void Promise.all([...closers].map((close) => close())).then(() => isAlone && process.exit());
}

/**
 * Returns a function that undoes it.
 * @internal
 */
export function closeOnSignal(close: () => Promise<void>): () => void {
  if (closers.size === 0) listen("prependListener");
  closers.add(close);
  return () => {
    closers.delete(close);
    if (closers.size === 0) listen("off");
  };
}
