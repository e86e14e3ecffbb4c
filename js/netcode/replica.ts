import { wasm } from "./wasm.ts";

/**
 * The decoder of a room's state, for `tickwire/rooms`.
 * @internal
 */
export function newReplica(kinds: number[]): InstanceType<ReturnType<typeof wasm>["RawReplica"]> {
  return new (wasm().RawReplica)(new Float64Array(kinds));
}
