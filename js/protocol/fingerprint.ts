import type { Member, Schema } from "../codec/schema.ts";

const FNV_OFFSET = 0xcbf29ce484222325n;
const FNV_PRIME = 0x100000001b3n;

type Named = readonly (readonly [name: string, members: readonly Member[]])[];

interface Parts {
  options: readonly Member[];
  meta: readonly Member[];
  join: readonly Member[];
  toRoom: Named;
  replies: Named;
  toPlayer: Named;
  state: readonly Member[];
  input: readonly Member[];
}

/**
 * A hash of all that a protocol declares. Old tabs meet new servers, so a later release must give the same for the
 * same declaration: docs/protocol.md fixes the text that is hashed.
 * @internal
 */
export function fingerprint({ options, meta, join, toRoom, replies, toPlayer, state, input }: Parts): bigint {
  const records = Object.entries({ options, meta, join }).map(([part, members]) => [part, outline(members)] as const);
  const messages = Object.entries({ toRoom, replies, toPlayer }).map(
    ([part, named]) => [part, named.map(([name, members]) => [name, outline(members)])] as const,
  );
  const parts = [...records, ...messages, ["state", outline(state)] as const, ["input", outline(input)] as const];
  const text = JSON.stringify(parts.filter(([, declared]) => declared.length > 0));
  const bytes = new TextEncoder().encode(text);
  return bytes.reduce((hash, byte) => BigInt.asUintN(64, (hash ^ BigInt(byte)) * FNV_PRIME), FNV_OFFSET);
}

function outline(members: readonly Member[]): unknown[] {
  return members.map(({ name, schema }) => [name, shapeOf(schema)]);
}

function shapeOf(schema: Schema): unknown {
  if (typeof schema === "string") return schema;
  switch (schema.kind) {
    case "record":
      return [schema.kind, outline(schema.members)];
    case "array":
      return [schema.kind, schema.count, shapeOf(schema.element)];
    case "map":
      return [schema.kind, schema.count, schema.key, shapeOf(schema.value)];
    case "bytes":
      return [schema.kind, schema.count];
    case "optional":
      return [schema.kind, shapeOf(schema.value)];
    case "enum":
      return [schema.kind, schema.names];
    case "fixed":
    case "angle":
      return [schema.kind, schema.precision];
    case "limited":
      return schema.max === Number.MAX_VALUE
        ? shapeOf(schema.value)
        : [schema.kind, schema.min, schema.max, shapeOf(schema.value)];
  }
}
