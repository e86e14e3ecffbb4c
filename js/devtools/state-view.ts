import { element, formatBytes, span } from "./dom.ts";
import { clip, flatten, MAX_FIELDS } from "./fields.ts";

const RATE_MILLIS = 1000;

/**
 * One member of a room's state, as js/rooms/state/member.ts has it.
 * @internal
 */
export interface StateMember {
  readonly table: { readonly name: string };
  readonly value: unknown;
  readonly bytes: number;
}

/** A line that opens to show the member's fields. */
function row(member: StateMember): { element: HTMLElement; render(seconds: number | undefined): void } {
  const [brief, rate, total] = [span("brief"), span("size in"), span("size")];
  const fields = element("dl", {});
  const summary = element("summary", { className: "member" }, span("", member.table.name), brief, rate, total);
  const details = element("details", {}, summary, fields);
  let counted = member.bytes;
  let shown: { value: unknown; isOpen: boolean } | undefined;

  function render(seconds: number | undefined): void {
    const { value, bytes } = member;
    if (seconds) [rate.textContent, counted] = [`${formatBytes((bytes - counted) / seconds)}/s`, bytes];
    total.textContent = formatBytes(bytes);
    // Only on a change, so that text can be selected.
    if (shown && shown.value === value && shown.isOpen === details.open) return;
    shown = { value, isOpen: details.open };
    brief.textContent = briefOf(value);
    const lines = details.open ? flatten(() => value, MAX_FIELDS) : [];
    fields.replaceChildren(...lines.flatMap(([path, leaf]) => [element("dt", {}, path), element("dd", {}, `${leaf}`)]));
  }
  return { element: details, render };
}

function briefOf(value: unknown): string {
  if (value instanceof Map) return value.size === 1 ? "1 entry" : `${value.size} entries`;
  const fields = flatten(() => value, 6).map(([path, leaf]) => (path ? `${path}: ${leaf}` : leaf));
  return clip(fields.join(", "), 120) || "undefined";
}

/**
 * A room's state, and the bytes that each member costs.
 * @internal
 */
export class StateView {
  readonly element: HTMLElement;
  readonly #rows: ReturnType<typeof row>[];
  #sampled = performance.now();

  constructor(members: readonly StateMember[]) {
    this.#rows = members.map(row);
    const titles = [span("", "State"), span(""), span("size", "now"), span("size", "in all")];
    const heading = element("div", { className: "member title" }, ...titles);
    this.element = element("section", { className: "state" }, heading, ...this.#rows.map((row) => row.element));
  }

  render(): void {
    const elapsed = performance.now() - this.#sampled;
    const isDue = elapsed >= RATE_MILLIS;
    if (isDue) this.#sampled += elapsed;
    for (const row of this.#rows) row.render(isDue ? elapsed / 1000 : undefined);
  }
}
