// How a value gets from one update to the next. A page draws by it, and a room rewinds by it.
import type { Schema } from "../codec/schema.ts";

const TURN = 2 * Math.PI;

/**
 * Fractions move in a line and angles the short way, also inside records. All else changes at once, integers too.
 * @internal
 */
export function motionOf(schema: Schema): "linear" | "radians" | undefined {
  if (typeof schema === "string") return schema === "f32" || schema === "f64" ? "linear" : undefined;
  return schema.kind === "fixed" ? "linear" : schema.kind === "angle" ? "radians" : undefined;
}

/** @internal */
export function blend(schema: Schema, from: unknown, to: unknown, share: number): unknown {
  if (from === to || share === 0) return from;
  if (typeof schema !== "string" && schema.kind === "record") {
    const [start, end] = [from, to] as [Record<string, unknown>, Record<string, unknown>];
    const record = { ...start };
    for (const member of schema.members)
      record[member.name] = blend(member.schema, start[member.name], end[member.name], share);
    return record;
  }
  const motion = motionOf(schema);
  const change = motion ? (to as number) - (from as number) : NaN;
  if (!Number.isFinite(change)) return from;
  return (from as number) + share * (motion === "radians" ? change - Math.round(change / TURN) * TURN : change);
}
