import type { Cmd } from "../codec/error.ts";
import type { MessageType } from "../codec/message.ts";
import type { TappedPacket } from "../client/tap.ts";

const MAX_PACKETS = 1000;
const MAX_BYTES = 4 * 1024 * 1024;
const MAX_BODY = 256 * 1024;

/**
 * How much of a body the hex view shows, and so how much is kept of one that is too large to keep.
 * @internal
 */
export const HEX_BYTES = 1024;

/** @internal */
export interface Entry extends Pick<TappedPacket, "direction" | "cmd" | "receiver" | "body"> {
  /** Milliseconds since the log began. */
  readonly time: number;
  readonly name: string | undefined;
  /** The whole body's size, even if only its start is kept. */
  readonly size: number;
  /** Reads the typed message, if one is known. */
  readonly read: (() => unknown) | undefined;
}

/**
 * The newest packets. Nothing is decoded until it is shown.
 * @internal
 */
export class PacketLog {
  /** Oldest first. */
  entries: Entry[] = [];
  readonly #names: Map<string, string>;
  readonly #types: Map<Cmd, MessageType<unknown>>;
  readonly #start = performance.now();
  #bytes = 0;

  constructor(names: object, messages: readonly MessageType<unknown>[]) {
    this.#names = new Map(
      Object.entries(names).map(([key, value]) =>
        typeof value === "number" ? [String(value), key] : [key, String(value)],
      ),
    );
    this.#types = new Map(messages.map((type) => [type.cmd, type]));
  }

  add(packet: TappedPacket): void {
    const { direction, cmd, receiver } = packet;
    const type = packet.type ?? this.#types.get(cmd);
    const size = packet.body.length;
    const isKept = size <= MAX_BODY;
    const body = isKept ? packet.body : packet.body.slice(0, HEX_BYTES);
    const name = type?.name ?? this.#names.get(String(cmd));
    const read = type && isKept ? () => type.read(packet.reader()) : undefined;
    this.entries.push({ direction, cmd, receiver, body, size, name, read, time: performance.now() - this.#start });
    this.#bytes += body.length;
    while (this.entries.length > MAX_PACKETS || this.#bytes > MAX_BYTES) {
      this.#bytes -= this.entries.shift()?.body.length ?? 0;
    }
  }

  clear(): void {
    this.entries = [];
    this.#bytes = 0;
  }
}

/**
 * A test for the entries that match every word of `query`, and none of those that begin with "!".
 * @internal
 */
export function toFilter(query: string): (entry: Entry) => boolean {
  const words = query.toLowerCase().match(/!?[^\s!]\S*/g) ?? [];
  function matches({ direction, cmd, name = "", receiver = "" }: Entry, word: string): boolean {
    if (word === "in" || word === "out") return direction === word;
    if (/^-?\d+$/.test(word)) return String(cmd) === word;
    return `${cmd} ${name} ${receiver}`.toLowerCase().includes(word);
  }
  return (entry) =>
    words.every((word) => (word.startsWith("!") ? !matches(entry, word.slice(1)) : matches(entry, word)));
}
