// The field types that bound what a player may send.
import { checkInteger } from "../codec/encoding.ts";
import { atMost, FieldType } from "../codec/fields.ts";
import type { Schema } from "../codec/schema.ts";

/** An integer from `min` to `max`, both included. The range must fit 32 bits, signed or not. */
export function int(min: number, max: number): FieldType<number> {
  const isSigned = checkInteger(min, -0x80000000, 0xffffffff, "int's min") < 0;
  checkInteger(max, min, isSigned ? 0x7fffffff : 0xffffffff, "int's max");
  return new FieldType({ kind: "limited", min, max, value: isSigned ? "zigzag" : "varint" });
}

/** A string of at most `max` characters, counted in code points. */
export function string(max: number): FieldType<string> {
  return atMost(max, "string");
}

/**
 * The same schema, with no float that may be NaN or infinite. Such a one would pass every check that a game makes.
 * @internal
 */
export function finite(schema: Schema): Schema {
  if (schema === "f32" || schema === "f64") {
    return { kind: "limited", min: -Number.MAX_VALUE, max: Number.MAX_VALUE, value: schema };
  }
  if (typeof schema === "string") return schema;
  switch (schema.kind) {
    case "record":
      return { ...schema, members: schema.members.map(({ name, schema }) => ({ name, schema: finite(schema) })) };
    case "array":
      return { ...schema, element: finite(schema.element) };
    case "map":
    case "optional":
    case "limited":
      return { ...schema, value: finite(schema.value) };
    case "bytes":
    case "enum":
    case "fixed":
    case "angle":
      return schema;
  }
}
