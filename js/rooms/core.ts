// The client, which stays outside this bundle so that a page has one copy. For `tickwire/slim/rooms` the build points
// the import at `tickwire/slim`. The types are the source's, which has the internal members.
import * as tickwire from "tickwire";
import type { Client as ClientClass } from "../client/client.ts";
import type { Receiver as ReceiverClass } from "../client/receiver.ts";
import type { wasm } from "../netcode/wasm.ts";
import type { Reader } from "../codec/reader.ts";
import type { Writer } from "../codec/writer.ts";
import { ENCODING } from "../protocol/wire.ts";

/**
 * The classes of netcode's wasm.
 * @internal
 */
export type Wasm = ReturnType<typeof wasm>;

/** @internal */
export const init: () => Promise<void> = tickwire.init;

/** @internal */
export const Client = tickwire.Client as unknown as typeof ClientClass;

/** @internal */
export const Receiver = tickwire.Receiver as unknown as typeof ReceiverClass;

/** @internal */
export const newWriter = (): Writer => new tickwire.Writer(ENCODING) as unknown as Writer;

/** @internal */
export const readerOf = (bytes: Uint8Array): Reader => new tickwire.Reader(bytes, ENCODING) as unknown as Reader;
