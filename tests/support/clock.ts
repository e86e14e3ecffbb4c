import type { TestContext } from "node:test";
import { setImmediate } from "node:timers/promises";

/** Lets every promise that can settle do so. */
export const settle = () => setImmediate();

/** Replaces `setTimeout` and the clocks until the test ends. Unlike Node's mock, its timers can fire late. */
export function virtualClock(t: TestContext) {
  const timers = new Map<object, { due: number; call: () => void }>();
  let now = 0;
  t.mock.method(performance, "now", () => now);
  const date = Date.now;
  t.mock.method(Date, "now", () => date() + now);
  t.mock.method(globalThis, "clearTimeout", (id: object) => timers.delete(id));
  t.mock.method(globalThis, "setTimeout", (call: () => void, delay: number) => {
    const id = {};
    timers.set(id, { due: now + Math.max(delay, 1), call });
    return id;
  });
  return {
    timers,
    /** Time passes, and each timer fires when it is due, or at once if that is past. */
    advance(millis: number) {
      const end = now + millis;
      for (;;) {
        const [id, timer] = [...timers].sort(([, a], [, b]) => a.due - b.due)[0] ?? [];
        if (!id || !timer || timer.due > end) break;
        timers.delete(id);
        now = Math.max(now, timer.due);
        timer.call();
      }
      now = end;
    },
    /** Time passes and no timer fires, as in a long frame. */
    block(millis: number) {
      now += millis;
    },
  };
}

/** Waits in real time until `condition` holds, for at most 20 s. */
export async function until(condition: () => unknown) {
  const deadline = Date.now() + 20_000;
  while (!(await condition())) {
    if (Date.now() > deadline) throw new Error(`never true: ${condition.toString()}`);
    await new Promise((resolve) => setTimeout(resolve, 10));
  }
}
