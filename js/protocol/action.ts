// The packets of an action game, as docs/protocol.md has them.
import { FieldType } from "../codec/fields.ts";
import { message, type MessageType } from "../codec/message.ts";
import type { Member, Schema } from "../codec/schema.ts";
import type { Table } from "./state.ts";

/**
 * A claim counts in these parts of a millisecond.
 * @internal
 */
export const CLAIM_STEPS = 16;

/**
 * What the room says of a predicted entry.
 * @internal
 */
export const [ABSENT, PRESENT, TELEPORTED] = [0, 1, 2] as const;

/**
 * A part of an entry, which its owner is sent when it changes. Its type is that of `{ value }`, and rounds nothing.
 * @internal
 */
export interface Part {
  /** None if it is the whole entry, which is then no record. */
  readonly name: string | undefined;
  readonly type: MessageType<{ value?: unknown }>;
}

/** @internal */
export function partsOf({ name: table, value }: Table): Part[] {
  const members: readonly (Partial<Member> & Pick<Member, "schema">)[] =
    typeof value !== "string" && value.kind === "record" ? value.members : [{ schema: value }];
  return members.map(({ name, schema }) => ({
    name,
    type: message(table, table, { value: new FieldType(exact(schema)) }),
  }));
}

function exact(schema: Schema): Schema {
  if (typeof schema === "string") return schema === "f32" ? "f64" : schema;
  switch (schema.kind) {
    case "fixed":
    case "angle":
      return "f64";
    case "record":
      return { ...schema, members: schema.members.map(({ name, schema }) => ({ name, schema: exact(schema) })) };
    case "array":
      return { ...schema, count: "varint", element: exact(schema.element) };
    case "map":
      return { ...schema, count: "varint", value: exact(schema.value) };
    case "bytes":
      return { ...schema, count: "varint" };
    case "optional":
    case "limited":
      return { ...schema, value: exact(schema.value) };
    case "enum":
      return schema;
  }
}
