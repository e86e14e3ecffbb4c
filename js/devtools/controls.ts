import { element, formatBytes, span } from "./dom.ts";
import type { Conditions, Network } from "./simulate.ts";

/** @internal */
export interface Control {
  readonly element: HTMLElement;
  /** Catches up with what the game's code has set. */
  render(): void;
  /** Takes back what was set here, unless the game has set something else since. */
  undo(): void;
}

interface Scale {
  readonly max: number;
  toValue(position: number): number;
  toPosition(value: number): number;
  format(value: number): string;
}

const millis = (max: number): Scale => ({ max, toValue: Number, toPosition: Number, format: (value) => `${value} ms` });

/** Ten steps to each power of ten, from 100 B/s to 1 MB/s, and then no limit. */
const RATE: Scale = {
  max: 41,
  toValue: (position) => (position > 40 ? Infinity : Number((100 * 10 ** (position / 10)).toPrecision(2))),
  toPosition: (value) => (value === Infinity ? 41 : Math.min(10 * Math.log10(value / 100), 40)),
  format: (value) => (value === Infinity ? "no limit" : `${formatBytes(value)}/s`),
};

function slider(network: Network, name: keyof Conditions, title: string, scale: Scale): Control {
  const input = element("input", { type: "range", min: "0", max: String(scale.max), ariaLabel: title });
  const readout = span("readout");
  let shown: number | undefined;
  /** What the game last set, and what the slider then made of it. */
  let change: { from: number; to: number } | undefined;
  function render(): void {
    if (shown === network[name]) return;
    shown = network[name];
    input.value = String(scale.toPosition(shown));
    input.ariaValueText = readout.textContent = scale.format(shown);
  }
  input.oninput = () => {
    const from = change?.to === network[name] ? change.from : network[name];
    change = { from, to: scale.toValue(input.valueAsNumber) };
    network[name] = change.to;
    render();
  };
  function undo(): void {
    if (change?.to === network[name]) network[name] = change.from;
    change = undefined;
  }
  // A label element would take the keys from the game when it is clicked.
  return { element: element("div", { className: "slider" }, span("title", title), readout, input), render, undo };
}

function stallButton(network: Network): Control {
  const button = element("button", { title: "Hold all traffic" }, "Stall");
  let isOwnStall = false;
  function render(): void {
    isOwnStall &&= network.stalled;
    button.ariaPressed = String(network.stalled);
  }
  button.onclick = () => {
    isOwnStall = !network.stalled;
    if (isOwnStall) network.stall();
    else network.unstall();
    render();
  };
  function undo(): void {
    if (isOwnStall) network.unstall();
    isOwnStall = false;
  }
  return { element: button, render, undo };
}

/**
 * A simulated network's sliders and buttons.
 * @internal
 */
export function controls(network: Network): Control {
  const parts = [
    slider(network, "latency", "Latency", millis(500)),
    slider(network, "jitter", "Jitter", millis(200)),
    slider(network, "bandwidth", "Bandwidth", RATE),
    stallButton(network),
  ];
  const cut = element("button", { title: "Break the link", onclick: () => network.cut() }, "Cut");
  return {
    element: element("section", { className: "controls" }, ...parts.map((part) => part.element), cut),
    render: () => parts.forEach((part) => part.render()),
    undo: () => parts.forEach((part) => part.undo()),
  };
}

/**
 * One word for how the network is made worse, or none.
 * @internal
 */
export function impairmentOf({ stalled, latency, jitter, bandwidth }: Network): string {
  if (stalled) return "stalled";
  return latency || jitter || bandwidth < Infinity ? "slowed" : "";
}
