import type { Cmd } from "../codec/error.ts";
import type { MessageType } from "../codec/message.ts";
import type { TappedPacket } from "../client/tap.ts";
import { contentsOf, type Contents } from "./contents.ts";

const MAX_PACKETS = 1000;
const MAX_MATCHES = 100;
const MAX_BYTES = 4 * 1024 * 1024;
const MAX_BODY = 256 * 1024;
const NO_FIELDS: Contents = () => [];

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
  readonly contents: Contents;
}

/** A queue that drops its oldest entries when there are too many, or too many bytes. */
class Newest {
  readonly entries: Entry[] = [];
  readonly #limit: number;
  #bytes = 0;

  constructor(limit: number) {
    this.#limit = limit;
  }

  add(entry: Entry): void {
    this.entries.push(entry);
    this.#bytes += entry.body.length;
    while (this.entries.length > this.#limit || this.#bytes > MAX_BYTES) {
      this.#bytes -= this.entries.shift()?.body.length ?? 0;
    }
  }

  /** Empties the queue, and returns what it held. */
  drain(): Entry[] {
    this.#bytes = 0;
    return this.entries.splice(0);
  }
}

/**
 * The newest packets, and the newest that match the filter.
 * @internal
 */
export class PacketLog {
  readonly #all = new Newest(MAX_PACKETS);
  /** Kept apart, so that packets which the filter hides never push these out. */
  readonly #matches = new Newest(MAX_MATCHES);
  readonly #names: Map<string, string>;
  readonly #types: Map<Cmd, MessageType<unknown>>;
  readonly #start = performance.now();
  #isMatch = toFilter("");

  constructor(names: object, messages: readonly MessageType<unknown>[]) {
    this.#names = new Map(
      Object.entries(names).map(([key, value]) =>
        typeof value === "number" ? [String(value), key] : [key, String(value)],
      ),
    );
    this.#types = new Map(messages.map((type) => [type.cmd, type]));
  }

  /** The packets that match the filter, oldest first. */
  get matches(): readonly Entry[] {
    return this.#matches.entries;
  }

  setFilter(query: string): void {
    this.#isMatch = toFilter(query);
    const recent = new Set(this.#all.entries);
    const older = this.#matches.drain().filter((entry) => !recent.has(entry));
    for (const entry of [...older, ...recent].filter(this.#isMatch)) this.#matches.add(entry);
  }

  add(packet: TappedPacket): void {
    const { direction, cmd, receiver } = packet;
    const type = packet.type ?? this.#types.get(cmd);
    const size = packet.body.length;
    const isKept = size <= MAX_BODY;
    const body = isKept ? packet.body : packet.body.slice(0, HEX_BYTES);
    const name = type?.name ?? this.#names.get(String(cmd)) ?? (cmd === "" ? "(reply)" : undefined);
    const contents = isKept ? contentsOf(packet, type) : NO_FIELDS;
    const entry = { direction, cmd, receiver, body, size, name, contents, time: performance.now() - this.#start };
    this.#all.add(entry);
    if (this.#isMatch(entry)) this.#matches.add(entry);
  }

  clear(): void {
    this.#all.drain();
    this.#matches.drain();
  }
}

/** A test for the entries that match every word of `query`, and none of those that begin with "!". */
function toFilter(query: string): (entry: Entry) => boolean {
  const words = query.toLowerCase().match(/!?[^\s!]\S*/g) ?? [];
  function matches({ direction, cmd, name = "", receiver = "" }: Entry, word: string): boolean {
    if (word === "in" || word === "out") return direction === word;
    if (/^-?\d+$/.test(word)) return String(cmd) === word;
    return `${cmd} ${name} ${receiver}`.toLowerCase().includes(word);
  }
  return (entry) =>
    words.every((word) => (word.startsWith("!") ? !matches(entry, word.slice(1)) : matches(entry, word)));
}
