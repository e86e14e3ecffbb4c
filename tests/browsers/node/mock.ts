/** As much of Node's `t.mock` as the tests use. */
export class Mocks {
  #undo = [];
  #advance;

  fn(implementation = () => {}) {
    const calls = [];
    function spy(...args) {
      const call = { arguments: args, this: this };
      calls.push(call);
      return (call.result = implementation.apply(this, args));
    }
    return Object.assign(spy, { mock: { calls, callCount: () => calls.length } });
  }

  method(object, name, implementation = object[name]) {
    const original = object[name];
    this.#undo.push(() => (object[name] = original));
    return (object[name] = this.fn(implementation));
  }

  timers = {
    enable: ({ apis }) => {
      const timers = new Map();
      let [now, lastId] = [0, 0];
      if (apis.includes("Date")) this.method(Date, "now", () => now);
      this.method(globalThis, "clearTimeout", (id) => timers.delete(id));
      this.method(globalThis, "setTimeout", (call, delay = 0) => {
        timers.set(++lastId, { due: now + delay, call });
        return lastId;
      });
      this.#advance = (millis) => {
        now += millis;
        for (;;) {
          const [id, timer] = [...timers].sort(([, a], [, b]) => a.due - b.due)[0] ?? [];
          if (!timer || timer.due > now) return;
          timers.delete(id);
          timer.call();
        }
      };
    },
    tick: (millis) => this.#advance(millis),
  };

  restoreAll() {
    while (this.#undo.length) this.#undo.pop()();
  }
}
