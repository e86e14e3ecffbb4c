import { fail } from "./error.ts";

const COPY = "toBytes() copies the body, and new Reader(bytes) reads one";

/** The properties of `egret.ByteArray` that a cursor lacks or cannot set, with what to do in their place. */
const REMEDIES = {
  endian: 'give endian: "big" or "little" to the format, or to the constructor',
  length: "a Writer has clear(), and grows as it is written",
  bytesAvailable: "subtract position from length",
  readAvailable: "a Reader has bytesAvailable",
  buffer: COPY,
  rawBuffer: COPY,
  bufferOffset: COPY,
  bytes: COPY,
  dataView: COPY,
};

/**
 * Makes those properties throw. Ported code would otherwise read `undefined` from them, and set them to no effect.
 * @internal
 */
export function refuseEgretProperties(cursor: object): void {
  for (const [name, remedy] of Object.entries(REMEDIES)) {
    const refuse = (): never => fail("BAD_ARGUMENT", `${name} does not work as on egret.ByteArray: ${remedy}`);
    Object.defineProperty(cursor, name, name in cursor ? { set: refuse } : { get: refuse, set: refuse });
  }
}
