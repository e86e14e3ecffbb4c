import { createCipheriv, type Cipheriv } from "node:crypto";

const ZEROS = Buffer.alloc(512);
const NUMBER_BYTES = 8;
const BLOCK_BYTES = 16;

/**
 * Numbers from 0 up to 1 out of a cipher's key stream, so that earlier ones tell nothing of the next.
 * @internal
 */
export class Random {
  readonly seed: Uint8Array;
  /** How many it has given. */
  count: number;
  #cipher: Cipheriv | undefined;
  #stream = ZEROS;

  constructor(seed: Uint8Array, count = 0) {
    this.seed = seed;
    this.count = count;
  }

  next(): number {
    const position = this.count++ * NUMBER_BYTES;
    const at = position % ZEROS.length;
    if (at === 0 || !this.#cipher) this.#stream = (this.#cipher ??= this.#cipherAt(position - at)).update(ZEROS);
    return ((this.#stream.readUInt32BE(at) >>> 11) * 2 ** 32 + this.#stream.readUInt32BE(at + 4)) / 2 ** 53;
  }

  #cipherAt(position: number): Cipheriv {
    const counter = Buffer.alloc(BLOCK_BYTES);
    counter.writeBigUInt64BE(BigInt(position / BLOCK_BYTES), BLOCK_BYTES / 2);
    return createCipheriv("aes-256-ctr", this.seed, counter);
  }
}
