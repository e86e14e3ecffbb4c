import { element, formatBytes, span } from "./dom.ts";
import type { Conditions, Network } from "./simulate.ts";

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

function slider(network: Network, name: keyof Conditions, title: string, scale: Scale) {
  const input = element("input", { type: "range", min: "0", max: String(scale.max), ariaLabel: title });
  const readout = span("readout");
  let shown: number | undefined;
  function render(): void {
    if (shown === network[name]) return;
    shown = network[name];
    input.value = String(scale.toPosition(shown));
    input.ariaValueText = readout.textContent = scale.format(shown);
  }
  input.oninput = () => {
    network[name] = scale.toValue(input.valueAsNumber);
    render();
  };
  return { element: element("label", {}, span("title", title), readout, input), render };
}

/**
 * A simulated network's sliders and buttons. `render` catches up with what the game's code has set.
 * @internal
 */
export function controls(network: Network): { element: HTMLElement; render(): void } {
  const sliders = [
    slider(network, "latency", "Latency", millis(500)),
    slider(network, "jitter", "Jitter", millis(200)),
    slider(network, "bandwidth", "Bandwidth", RATE),
  ];
  const stall = element("button", { title: "Hold all traffic" }, "Stall");
  const cut = element("button", { title: "Break the link", onclick: () => network.cut() }, "Cut");
  function render(): void {
    for (const slider of sliders) slider.render();
    stall.ariaPressed = String(network.stalled);
  }
  stall.onclick = () => {
    if (network.stalled) network.unstall();
    else network.stall();
    render();
  };
  const parts = sliders.map((slider) => slider.element);
  return { element: element("section", { className: "controls" }, ...parts, stall, cut), render };
}
