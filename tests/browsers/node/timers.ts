// Taken now, since tests replace it.
const realSetTimeout = globalThis.setTimeout;

export const setTimeout = (millis: number) => new Promise((resolve) => realSetTimeout(resolve, millis));

function nextTask() {
  const { port1, port2 } = new MessageChannel();
  port2.postMessage(null);
  return new Promise((resolve) => (port1.onmessage = () => resolve(port1.close())));
}

/** In Node, messages that were posted earlier have arrived by then. WebKit keeps no order between channels. */
export async function setImmediate() {
  await nextTask();
  await nextTask();
}
