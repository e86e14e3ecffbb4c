// The "short" format, written without tickwire so that tests have something to hold it to.

/** One packet: `[u16 length][u16 cmd][body]`. */
export function packet(cmd: number, body: ArrayLike<number> = []): Buffer {
  const bytes = Buffer.alloc(4 + body.length);
  bytes.writeUInt16BE(bytes.length);
  bytes.writeUInt16BE(cmd, 2);
  bytes.set(body, 4);
  return bytes;
}

/** Bytes as lower-case hex. */
export const hex = (bytes: Uint8Array) => Buffer.from(bytes).toString("hex");

/** The bytes that hex spells, with spaces for the eye. */
export const unhex = (text: string) => Buffer.from(text.replaceAll(" ", ""), "hex");

/** `bytes` in pieces of `size`. */
export const pieces = (bytes: Uint8Array, size: number) =>
  Array.from({ length: Math.ceil(bytes.length / size) }, (_, i) => bytes.subarray(i * size, (i + 1) * size));
