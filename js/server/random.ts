import { createCipheriv } from "node:crypto";

const ZEROS = Buffer.alloc(512);

/**
 * Numbers from 0 up to 1 out of a cipher's key stream, so that earlier ones tell nothing of the next.
 * @internal
 */
export function randomFrom(seed: Uint8Array): () => number {
  const cipher = createCipheriv("aes-256-ctr", seed, ZEROS.subarray(0, 16));
  let stream = Buffer.alloc(0);
  let at = 0;
  return () => {
    if (at === stream.length) [stream, at] = [cipher.update(ZEROS), 0];
    const [high, low] = [stream.readUInt32BE(at) >>> 11, stream.readUInt32BE(at + 4)];
    at += 8;
    return (high * 2 ** 32 + low) / 2 ** 53;
  };
}
