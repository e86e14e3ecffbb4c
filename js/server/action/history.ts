import type { RawTimeline } from "../../generated/tickwire_netcode.js";
import { blend } from "../../protocol/blend.ts";
import { restore, type Snapshot } from "../state/snapshot.ts";
import { filterOf, type Filter, type Member, type View } from "../state/view.ts";
import { wasm } from "./netcode.ts";

/** What an entry was from one frame on. It has no snapshot if it was removed. */
interface Version {
  readonly frame: number;
  readonly snapshot: Snapshot;
  readonly isTeleport: boolean;
  previous: Version | undefined;
}

/**
 * The recent past of the state's maps, and of what each player saw of them. It holds only what has changed.
 * @internal
 */
export class History {
  readonly #members: readonly Member[];
  readonly #window: number;
  readonly #timeline: RawTimeline = new (wasm().RawTimeline)();
  readonly #versions: Map<unknown, Version>[];
  /** By frame, and then by player. */
  readonly #filters = new Map<number, Map<number, Filter[]>>();
  /** The removed entries, oldest first. */
  readonly #graves = new Set<{ versions: Map<unknown, Version>; key: unknown; version: Version }>();
  #frame = 0;
  #first = 0;

  /** It starts from the state as it was last sent, at `time`. */
  constructor(members: readonly Member[], window: number, time: number) {
    this.#members = members;
    this.#window = window;
    this.#timeline.push(time, 0, window);
    this.#versions = members.map(({ table, tracker }) => {
      const versions = new Map<unknown, Version>();
      if (table.key)
        tracker.follow((key, snapshot) => this.#record(versions, key, snapshot, tracker.teleported.has(key)));
      return versions;
    });
  }

  /** Comes before the trackers tell of a frame's changes. */
  begin(time: number, span: number): void {
    this.#frame = this.#timeline.push(time, span, this.#window);
    this.#first = this.#timeline.first();
    for (const frame of this.#filters.keys()) if (frame < this.#first) this.#filters.delete(frame);
    for (const grave of this.#graves) {
      if (grave.version.frame > this.#first) break;
      if (grave.versions.get(grave.key) === grave.version) grave.versions.delete(grave.key);
      this.#graves.delete(grave);
    }
  }

  recordViews(views: ReadonlyMap<number, View[]>): void {
    const filtersOf = (own: View[]): Filter[] => this.#members.map((member, index) => filterOf(member, own[index]));
    this.#filters.set(this.#frame, new Map([...views].map(([player, own]) => [player, filtersOf(own)])));
  }

  /** One map, as a player drew it at the time that they claim. */
  seenBy(player: number, index: number, claim: number, now: number): Map<unknown, unknown> {
    const place = this.#timeline.rewind(claim, now, this.#window);
    const [frame, schema] = [Math.floor(place), (this.#members[index] as Member).table.value];
    const [filter, nextFilter] = [frame, frame + 1].map((at) => this.#filtersAt(at, player)?.[index]);
    const entries = new Map<unknown, unknown>();
    this.#versions[index]?.forEach((newest, key) => {
      let [version, next]: (Version | undefined)[] = [newest];
      while (version && version.frame > frame) [version, next] = [version.previous, version];
      if (version?.snapshot === undefined || !filter?.(key, version.snapshot)) return;
      const start = restore(schema, version.snapshot);
      const end = next?.frame === frame + 1 && !next.isTeleport ? next.snapshot : undefined;
      entries.set(
        key,
        end === undefined || !nextFilter?.(key, end)
          ? start
          : blend(schema, start, restore(schema, end), place - frame),
      );
    });
    return entries;
  }

  /** Or at the first frame after they joined. */
  #filtersAt(frame: number, player: number): Filter[] | undefined {
    return [...this.#filters].find(([at, players]) => at >= frame && players.has(player))?.[1].get(player);
  }

  #record(versions: Map<unknown, Version>, key: unknown, snapshot: Snapshot, isTeleport: boolean): void {
    const [frame, last] = [this.#frame, versions.get(key)];
    const replaced = last?.frame === frame ? last : undefined;
    const previous = replaced ? replaced.previous : last;
    const version = { frame, snapshot, isTeleport: isTeleport || !!replaced?.isTeleport, previous };
    versions.set(key, version);
    if (snapshot === undefined) this.#graves.add({ versions, key, version });
    let oldest: Version = version;
    while (oldest.previous && oldest.frame > this.#first) oldest = oldest.previous;
    oldest.previous = undefined;
  }
}
