// Taken now, since tests replace it.
const realSetTimeout = globalThis.setTimeout;

export const setTimeout = (millis: number) => new Promise((resolve) => realSetTimeout(resolve, millis));

export function setImmediate() {
  const { port1, port2 } = new MessageChannel();
  port2.postMessage(null);
  return new Promise((resolve) => (port1.onmessage = () => resolve(port1.close())));
}
