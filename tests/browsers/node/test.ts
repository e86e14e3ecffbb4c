// `node:test` for a page: the file declares its tests, and the global `runTests` runs them.
import { Mocks } from "./mock.ts";
import { setTimeout } from "./timers.ts";

const TIMEOUT_MILLIS = 20_000;

const declared = [];
const fileHooks = [];
/** The running test's outcome. Before the first, it is that of loading the file. */
let outcome = { name: "the whole file" };
let interrupt = () => {};

export function test(name, ...optionsAndBody) {
  declared.push({ name, body: optionsAndBody.at(-1) });
}
export default test;

export const after = (hook) => fileHooks.push(hook);

/** Ends a test that has reached for something that a page lacks, even if it catches the exception. */
export function needNode(what: string): never {
  outcome.needs ??= what;
  interrupt();
  throw new Error(`a page has no ${what}`);
}

function fail(error) {
  outcome.error ??= `${error}\n${error?.stack}`;
  interrupt();
}

// As in Node, what nothing catches fails the running test.
addEventListener("error", ({ error, message }) => fail(error ?? message));
addEventListener("unhandledrejection", ({ reason }) => fail(reason));

async function runBody(body) {
  const hooks = [];
  const mock = new Mocks();
  const t = { mock, after: (hook) => hooks.push(hook), test: (_, body) => runBody(body), diagnostic() {} };
  const interrupted = new Promise((resolve) => (interrupt = resolve));
  const late = setTimeout(TIMEOUT_MILLIS).then(() => Promise.reject(new Error("the test timed out")));
  try {
    await Promise.race([interrupted, late, (async () => body(t))()]);
  } finally {
    for (const hook of hooks) await hook();
    mock.restoreAll();
  }
}

/** Gives each test's `name`, with an `error` if it failed, or with what it `needs` of Node. */
globalThis.runTests = async (loading) => {
  await loading.catch(fail);
  if (outcome.error) return [outcome];
  const outcomes = [];
  for (const { name, body } of declared) {
    outcomes.push((outcome = { name }));
    await runBody(body).catch(fail);
    // An unhandled rejection is reported in a later task.
    await setTimeout(1);
  }
  for (const hook of fileHooks) await hook();
  return outcomes;
};
