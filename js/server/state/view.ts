// What one player sees of one member of the state.
import { isPromise } from "../../client/events.ts";
import { describe, fail } from "../../codec/error.ts";
import type { RecordSchema } from "../../codec/schema.ts";
import type { Table } from "../../protocol/state.ts";
import type { Player } from "../player.ts";
import type { Snapshot } from "./snapshot.ts";
import type { Tracker } from "./tracker.ts";
import type { Point, Rule } from "./visibility.ts";

/**
 * One declared member of a room's state.
 * @internal
 */
export interface Member {
  readonly table: Table;
  readonly tracker: Tracker;
  readonly rule: Rule;
  readonly report: (thrown: unknown) => void;
}

/**
 * All entries, those at some indexes, or those near a point.
 * @internal
 */
export type View = undefined | number[] | Point;

/**
 * A view that holds after the state has moved on.
 * @internal
 */
export type Filter = (key: unknown, snapshot: Snapshot) => boolean;

/** The first number of a view, as crates/sync/src/view.rs reads it. */
const [ALL, ONLY, NEAR] = [0, 1, 2] as const;
/** As in crates/sync/src/world.rs. */
const KEPT_REACH = 1.1;

/**
 * Where the rule fails, it hides, and `report` gets the cause.
 * @internal
 */
export function viewOf({ table, tracker, rule, report }: Member, player: Player, state: Record<string, unknown>): View {
  if (rule === undefined) return undefined;
  if (rule.near) {
    try {
      const from = atOnce(rule.near.from(player, state));
      if (from != null) return checkPoint(from);
    } catch (thrown) {
      report(thrown);
    }
    return [];
  }

  const [indexes, map] = [[] as number[], state[table.name] as Map<unknown, unknown>];
  // The tracker's keys, since a rule that changed the map would shift the indexes onto other entries.
  tracker.keys.forEach((key, index) => {
    try {
      if (isYes(table.key ? rule(player, key, map.get(key), state) : rule(player, state))) indexes.push(index);
    } catch (thrown) {
      report(thrown);
    }
  });
  return indexes;
}

function isYes(answer: unknown): boolean {
  if (answer === true || !atOnce(answer)) return answer === true;
  fail("BAD_ARGUMENT", `it must give true or false, not ${describe(answer)}`);
}

function atOnce<T>(answer: T): T {
  if (!isPromise(answer)) return answer;
  // Node would end the process if it rejected.
  answer.then(undefined, () => undefined);
  fail("BAD_ARGUMENT", "it cannot be async");
}

function checkPoint({ x, y }: Point): Point {
  return Number.isFinite(x) && Number.isFinite(y) ? { x, y } : fail("BAD_ARGUMENT", "from must give a finite x and y");
}

/** @internal */
export function writeView(numbers: number[], view: View): void {
  if (view === undefined) numbers.push(ALL);
  else if (!Array.isArray(view)) numbers.push(NEAR, view.x, view.y);
  else {
    numbers.push(ONLY, view.length);
    for (const index of view) numbers.push(index);
  }
}

/**
 * Whether the player is sure to have this entry.
 * @internal
 */
export function isVisible({ tracker, rule }: Member, view: View, key: unknown, value: unknown): boolean {
  if (view === undefined) return true;
  if (Array.isArray(view)) return view.some((index) => tracker.keys[index] === key);
  return Math.hypot((value as Point).x - view.x, (value as Point).y - view.y) <= (rule?.near?.radius ?? 0);
}

/**
 * Passes each entry that the player may have. Which of those just beyond a radius they do have, only the addon knows.
 * @internal
 */
export function filterOf({ table, tracker, rule }: Member, view: View): Filter {
  if (view === undefined) return () => true;
  if (Array.isArray(view)) {
    const keys = new Set(view.map((index) => tracker.keys[index]));
    return (key) => keys.has(key);
  }
  const { members } = table.value as RecordSchema;
  const [x, y] = ["x", "y"].map((axis) => members.findIndex(({ name }) => name === axis)) as [number, number];
  const reach = (rule?.near?.radius ?? 0) * KEPT_REACH;
  return (_, snapshot) => {
    const fields = snapshot as number[];
    return ((fields[x] as number) - view.x) ** 2 + ((fields[y] as number) - view.y) ** 2 <= reach ** 2;
  };
}
