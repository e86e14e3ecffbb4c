import { callback, members } from "../../codec/checks.ts";
import { fail } from "../../codec/error.ts";
import { call, type Mirror } from "./mirror.ts";

/** Is told of a map's entries, once for each thing that happens to one. */
export interface Watcher<Key, Value> {
  /** An entry is there: it is new, has come into view, or was there when the watch began. */
  add?: (value: Value, key: Key) => unknown;
  /** Its value has changed. */
  change?: (value: Value, key: Key, previous: Value) => unknown;
  /** It is gone, or out of view. `value` is its last. */
  remove?: (value: Value, key: Key) => unknown;
}

type Entries = ReadonlyMap<unknown, unknown>;

const checkWatcher = members({ add: callback, change: callback, remove: callback });

/** @internal */
export function watch(mirror: Mirror, name: string, watcher: unknown): () => void {
  const { add, change, remove } = checkWatcher(watcher, "a watcher") as Watcher<unknown, unknown>;
  if (!(add ?? change ?? remove)) fail("BAD_ARGUMENT", "a watcher needs one of add, change and remove");
  let [last, isWatching]: [Entries, boolean] = [new Map(), true];
  const tell = (listener: () => unknown): void => (isWatching ? call(listener) : undefined);
  const compare = (): void => {
    const [old, map] = [last, mirror.state?.[name] as Entries];
    if (map === old) return;
    last = map;
    for (const [key, value] of old) if (!map.has(key)) tell(() => remove?.(value, key));
    for (const [key, value] of map) {
      const previous = old.get(key);
      if (previous === undefined && !old.has(key)) tell(() => add?.(value, key));
      else if (previous !== value) tell(() => change?.(value, key, previous));
    }
  };
  const stop = mirror.listen(compare);
  compare();
  return () => {
    isWatching = false;
    stop();
  };
}
