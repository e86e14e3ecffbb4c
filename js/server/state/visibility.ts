// Who sees what: the rules that a game gives.
import { anything, callback, isPlain, mustBe, shape, unknownName } from "../../codec/checks.ts";
import { fail } from "../../codec/error.ts";
import type { Schema } from "../../codec/schema.ts";
import type { Protocol } from "../../protocol/protocol.ts";
import { isNumber, type Table } from "../../protocol/state.ts";
import type { StateOf } from "../../protocol/values.ts";
import type { Player } from "../player.ts";

/** A place in a room's world. */
export interface Point {
  /** Across. */
  readonly x: number;
  /** Along. */
  readonly y: number;
}

/** Which of a map's entries are near a player. */
export interface NearOptions<P extends Protocol = Protocol, State = unknown> {
  /** How far they see. What they see already may stay until it is a tenth farther. */
  radius: number;
  /** Where they are. If it gives nothing, they see none of the map. */
  from: (player: Player<P>, state: State) => Point | null | undefined;
}

/** A rule for each member that not everyone sees. Only `true` shows a thing. */
export type Visibility<P extends Protocol = Protocol, State = unknown> = {
  [Name in keyof StateOf<P>]?: (player: Player<P>, ...args: RuleArguments<State, Name>) => boolean;
};

/** What a rule gets after the player. */
type RuleArguments<State, Name> =
  State[Name & keyof State] extends Map<infer Key, infer Value>
    ? [key: Key, value: Value, state: State]
    : [state: State];

/** @internal */
export type Rule = (((player: Player, ...args: unknown[]) => unknown) & { near?: NearOptions }) | undefined;

const nearOptions = shape({ radius: anything, from: callback }, "from");

/**
 * A rule that shows each player the entries whose `x` and `y` are near them. Given to `visible` as it is, it is not
 * called for each entry: a spatial index stands in for it.
 */
export function near<P extends Protocol, State>(
  options: NearOptions<P, State>,
): (player: Player<P>, key: unknown, value: Point, state: State) => boolean {
  nearOptions(options, "near's options");
  const { radius, from } = options;
  if (!(Number.isFinite(radius) && radius > 0)) mustBe("near's radius", "a number above 0");
  const rule = (player: Player<P>, _: unknown, { x, y }: Point, state: State): boolean => {
    const centre = from(player, state);
    return centre != null && Math.hypot(x - centre.x, y - centre.y) <= radius;
  };
  return Object.assign(rule, { near: { radius, from } });
}

/**
 * One rule for each table. A rule that would have no effect is refused, since the game takes it to hide something.
 * @internal
 */
export function rulesOf(visible: unknown, tables: readonly Table[]): Rule[] {
  if (!isPlain(visible)) mustBe("visible", "a plain object with a rule for each member");
  const names = tables.map(({ name }) => name);
  for (const name of Object.keys(visible)) if (!names.includes(name)) unknownName(name, "visible", names);
  return tables.map(({ name, key, value }) => {
    if (!Object.hasOwn(visible, name)) return undefined;
    const rule = callback(visible[name], `visible.${name}`) as Rule;
    if (rule?.near && !(key && hasPosition(value))) {
      fail("BAD_OPTION", `near takes a map of records with x and y: ${name} is not one`);
    }
    // Taken for a rule about entries, it could show them all.
    if (rule && !key && (rule.length > 2 || isOptionalMap(value))) {
      fail("BAD_OPTION", `visible.${name} cannot decide for entries: declare ${name} as a map that is not optional`);
    }
    return rule;
  });
}

function isOptionalMap(schema: Schema): boolean {
  if (typeof schema === "string") return false;
  return (
    schema.kind === "map" || ((schema.kind === "optional" || schema.kind === "limited") && isOptionalMap(schema.value))
  );
}

function hasPosition(schema: Schema): boolean {
  const members = typeof schema !== "string" && schema.kind === "record" ? schema.members : [];
  return members.filter(({ name, schema }) => (name === "x" || name === "y") && isNumber(schema)).length === 2;
}
