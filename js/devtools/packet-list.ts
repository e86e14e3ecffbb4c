import { hexDump, summaryOf } from "./describe.ts";
import { element, formatBytes, span } from "./dom.ts";
import { clip, MAX_FIELDS } from "./fields.ts";
import type { Entry, PacketLog } from "./packet-log.ts";

const COLUMNS = ["time", "way", "command", "receiver", "size", "contents"];

const titleOf = ({ name, cmd }: Entry): string => clip(`${name ?? ""} ${cmd}`.trim(), 100);

/**
 * The newest packets that pass the filter, and the whole of the one that is picked.
 * @internal
 */
export class PacketList {
  readonly element: HTMLElement;
  paused = false;
  readonly #log: PacketLog;
  readonly #list = element("div", { className: "rows" });
  readonly #detail = element("div", { className: "detail", hidden: true });
  readonly #filter = element("input", { type: "search", ariaLabel: "Filter", placeholder: "Filter: in world !ping" });
  readonly #rows = new Map<Entry, HTMLElement>();
  #picked: Entry | undefined;
  /** The packet that the last press landed on. In a live list, another is under the pointer by the time of the click. */
  #pressed: Entry | undefined;

  constructor(log: PacketLog) {
    this.#log = log;
    this.#filter.oninput = () => {
      log.setFilter(this.#filter.value);
      this.render();
    };
    this.#list.onpointerdown = (event) => (this.#pressed = this.#entryAt(event));
    // A click by a key has no detail, and no press before it.
    this.#list.onclick = (event) => this.#pick((event.detail ? this.#pressed : this.#entryAt(event)) ?? this.#picked);
    const pause = element("button", { ariaPressed: "false" }, "Pause");
    pause.onclick = () => {
      this.paused = !this.paused;
      pause.ariaPressed = String(this.paused);
      this.render();
    };
    const clear = element("button", {}, "Clear");
    clear.onclick = () => {
      log.clear();
      this.#pick(undefined);
      this.render();
    };
    this.element = element(
      "section",
      { className: "packets" },
      element("div", { className: "bar" }, this.#filter, pause, clear),
      element("div", { className: "columns" }, ...COLUMNS.map((name) => span(name, name))),
      this.#list,
      this.#detail,
    );
  }

  /** Rows that stay are left in place, and so keep their focus. */
  render(): void {
    // A row that was removed while the button is down would get no click.
    if (this.#list.matches(":active")) return;
    const shown = new Set(this.#log.matches);
    for (const [entry, row] of this.#rows) {
      if (shown.has(entry)) continue;
      row.remove();
      this.#rows.delete(entry);
    }
    let older: HTMLElement | null = null;
    for (const entry of shown) older = this.#rows.get(entry) ?? this.#list.insertBefore(this.#newRow(entry), older);
  }

  #entryAt({ target }: Event): Entry | undefined {
    return [...this.#rows].find(([, row]) => row.contains(target as Node))?.[0];
  }

  #newRow(entry: Entry): HTMLElement {
    const row = element(
      "button",
      { className: `row ${entry.direction}`, ariaPressed: String(entry === this.#picked) },
      span("time", (entry.time / 1000).toFixed(2)),
      span("way", entry.direction === "in" ? "↓ in" : "↑ out"),
      span("command", titleOf(entry)),
      span("receiver", entry.receiver),
      span("size", formatBytes(entry.size)),
      span("contents", summaryOf(entry)),
    );
    this.#rows.set(entry, row);
    return row;
  }

  #pick(picked: Entry | undefined): void {
    this.#picked = picked;
    for (const [entry, row] of this.#rows) row.ariaPressed = String(entry === picked);
    this.#detail.hidden = !picked;
    this.#detail.replaceChildren();
    if (!picked) return;
    const fields = picked
      .contents(MAX_FIELDS)
      .flatMap(([path, value]) => [element("dt", {}, path), element("dd", {}, String(value))]);
    const back = element("button", { onclick: () => this.#pick(undefined) }, "Back");
    const facts = [titleOf(picked), `${picked.size} bytes`, picked.receiver];
    const title = span(picked.direction, facts.filter(Boolean).join(" · "));
    this.#detail.append(
      element("div", { className: "bar" }, title, back),
      element("dl", {}, ...fields),
      element("pre", {}, hexDump(picked)),
    );
  }
}
