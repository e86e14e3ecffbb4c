// A room's meta travels member by member, so that the lobby can compare values without their schema.
import { tagOf } from "../codec/encoding.ts";
import { fail } from "../codec/error.ts";
import type { Reader } from "../codec/reader.ts";
import type { Writer } from "../codec/writer.ts";
import { readBody, type Wire } from "./wire.ts";

/** As in crates/server/src/lobby/meta.rs. */
const MAX_BYTES = 1 << 10;

/** @internal */
export type MetaEntries = [place: number, value: Uint8Array][];

/**
 * Leaves out the members that are `undefined`.
 * @internal
 */
export function encodeMeta(wire: Wire, meta: unknown, writer: Writer): MetaEntries {
  if (tagOf(meta) !== "[object Object]") fail("BAD_ARGUMENT", "expected an object of meta's members");
  const entries: MetaEntries = [];
  for (const [name, value] of Object.entries(meta as object)) {
    const place = wire.meta.findIndex((member) => member.name === name);
    const { type } = wire.meta[place] ?? fail("BAD_ARGUMENT", `meta declares no "${name}"`);
    if (value === undefined) continue;
    type.write(writer.clear(), meta);
    entries.push([place, writer.toBytes()]);
  }
  const size = entries.reduce((sum, [, value]) => sum + value.length, 0);
  return size > MAX_BYTES ? fail("OUT_OF_RANGE", `meta has ${size} bytes, of at most ${MAX_BYTES}`) : entries;
}

/** @internal */
export function decodeMeta(wire: Wire, entries: MetaEntries, readerOf: (bytes: Uint8Array) => Reader): object {
  const members = entries.flatMap(([place, value]) => {
    const { type } = wire.meta[place] ?? fail("BAD_MESSAGE", `meta has no member number ${place}`);
    return Object.entries(readBody(readerOf(value), type) as object);
  });
  return Object.fromEntries(members);
}
