// Netcode's wasm, which stays outside this bundle. The types are the source's, which has the internal members.
import * as netcode from "tickwire/netcode";
import type * as Source from "../../netcode/index.ts";

/** @internal */
export const { wasm } = netcode as unknown as typeof Source;
