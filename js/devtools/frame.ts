import { element } from "./dom.ts";
import { isolate } from "./isolate.ts";
import { STYLE } from "./style.ts";

interface FrameOptions {
  /** What follows the name in the title bar. */
  readonly status: readonly HTMLElement[];
  readonly sections: readonly HTMLElement[];
  /** Without one, the frame is an overlay, which can collapse. */
  readonly container: Element | undefined;
  readonly collapsed: boolean;
  readonly onToggle: () => void;
  /** The user asks for it to go. */
  readonly onClose: () => void;
}

/**
 * The inspector's window: its place on the page, its title bar, and the ways to put it away.
 * @internal
 */
export class Frame {
  readonly #host = document.createElement("tickwire-inspector");
  readonly #listening = new AbortController();
  readonly #overlay: HTMLDetailsElement | undefined;

  constructor({ status, sections, container, collapsed, onToggle, onClose }: FrameOptions) {
    const title = element(container ? "header" : "summary", {}, "tickwire", ...status);
    const body = element("div", { className: "body" }, ...sections);
    const close = element("button", { className: "close", ariaLabel: "Close inspector", onclick: onClose }, "×");
    this.#overlay = container ? undefined : element("details", { open: !collapsed, ontoggle: onToggle }, title, body);
    const contents = this.#overlay ? [this.#overlay] : [title, body];

    const root = this.#host.attachShadow({ mode: "open" });
    // Unlike a style element, this passes a strict Content-Security-Policy.
    const sheet = new CSSStyleSheet();
    sheet.replaceSync(STYLE);
    root.adoptedStyleSheets = [sheet];
    root.append(element("div", { className: `frame ${container ? "docked" : "overlay"}` }, close, ...contents));

    const onKey = ({ key, repeat }: KeyboardEvent): void => {
      // In a filter with text, the key clears the text.
      if (key !== "Escape" || repeat || root.querySelector("[type=search]:focus:not(:placeholder-shown)")) return;
      // An overlay only collapses, since Escape may be meant for a game that cannot open it again.
      if (this.#overlay) this.#overlay.open = false;
      else onClose();
    };
    const { signal } = this.#listening;
    addEventListener("keydown", onKey, { capture: true, signal });
    isolate(root, signal);
    // An overlay goes beside the body, whose transform or layout would otherwise apply to it.
    (container ?? document.documentElement).append(this.#host);
  }

  /** Whether the sections are shown. */
  get expanded(): boolean {
    return this.#overlay?.open ?? true;
  }

  remove(): void {
    this.#listening.abort();
    this.#host.remove();
  }
}
