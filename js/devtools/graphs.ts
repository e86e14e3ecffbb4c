import type { Stats } from "../client/stats.ts";
import { element, formatBytes, span } from "./dom.ts";

const SAMPLES = 60;
const [WIDTH, HEIGHT] = [480, 80];
const COLORS = { trip: "#c4a7ff", in: "#5ad7b7", out: "#ffb866" };

type Series = keyof typeof COLORS;
type Sample = Record<Series, number | undefined>;

/** Some series over time, on one scale from zero. */
function graph(title: string, series: Series[], format: (value: number) => string) {
  const canvas = element("canvas", { width: WIDTH, height: HEIGHT, role: "img", ariaLabel: `${title} graph` });
  const peak = span("peak");
  const lines = series.map((name) => ({ name, label: span(name) }));
  const caption = element("figcaption", {}, span("title", title), ...lines.map(({ label }) => label));

  function draw(samples: Sample[]): void {
    const top = Math.max(0, ...samples.flatMap((sample) => series.map((name) => sample[name] ?? 0)));
    peak.textContent = top ? `peak ${format(top)}` : "";
    const context = canvas.getContext("2d");
    context?.clearRect(0, 0, WIDTH, HEIGHT);
    for (const { name, label } of lines) {
      const latest = samples.at(-1)?.[name];
      const arrow = { trip: "", in: "↓ ", out: "↑ " }[name];
      const hint = name === "trip" && !top ? "needs a heartbeat" : "";
      label.textContent = latest === undefined ? hint : arrow + format(latest);
      if (!context) continue;
      context.beginPath();
      samples.forEach(({ [name]: value }, index) => {
        const x = (WIDTH * (SAMPLES - samples.length + index)) / (SAMPLES - 1);
        if (value === undefined) return;
        const y = HEIGHT - 3 - (value / (top || 1)) * HEIGHT * 0.65;
        // An outage shows as a gap.
        if (samples[index - 1]?.[name] === undefined) context.moveTo(x, y);
        else context.lineTo(x, y);
      });
      Object.assign(context, { strokeStyle: COLORS[name], lineWidth: 3, lineJoin: "round" }).stroke();
    }
  }
  return { element: element("figure", {}, caption, canvas, peak), draw };
}

/**
 * Round trip and traffic, from the newest samples of a client's stats.
 * @internal
 */
export class Graphs {
  readonly #graphs = [
    graph("Round trip", ["trip"], (millis) => `${Math.round(millis)} ms`),
    graph("Traffic", ["in", "out"], (bytes) => `${formatBytes(bytes)}/s`),
  ];
  readonly element = element("section", { className: "graphs" }, ...this.#graphs.map((graph) => graph.element));
  readonly #samples: Sample[] = [];
  #last: { stats: Stats; time: number };

  constructor(stats: Stats) {
    this.#last = { stats, time: performance.now() };
  }

  sample(stats: Stats, trip: number | undefined): void {
    const time = performance.now();
    const rate = (way: "received" | "sent"): number =>
      (1000 * (stats[way].bytes - this.#last.stats[way].bytes)) / Math.max(time - this.#last.time, 1);
    if (this.#samples.push({ trip, in: rate("received"), out: rate("sent") }) > SAMPLES) this.#samples.shift();
    this.#last = { stats, time };
  }

  render(): void {
    for (const graph of this.#graphs) graph.draw(this.#samples);
  }
}
