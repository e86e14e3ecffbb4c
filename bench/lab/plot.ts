// Draws charts as small multiples of labelled bars.
import { type Chart, fixed } from "./report.ts";

const COLUMNS = 2;
const MARGIN = 20;
const LABEL_WIDTH = 180;
const LONGEST_BAR = 185;
const PANEL_WIDTH = LABEL_WIDTH + LONGEST_BAR + 75;
const HEADING_HEIGHT = 44;
const BAR_PITCH = 21;

// The picture has its own background, since a page's theme need not be the one that the browser reports.
const STYLE = `
  svg { --paper: #ffffff; --ink: #1f2328; --faint: #59636e; --peer: #a5aeb8; --ours: #0b6bcb; }
  @media (prefers-color-scheme: dark) {
    svg { --paper: #151a21; --ink: #e6edf3; --faint: #9ba5b0; --peer: #5f6a77; --ours: #58a6ff; }
  }
  text { font: 12px system-ui, sans-serif; fill: var(--ink, black); }
  .paper { fill: var(--paper, white); }
  .title { font-size: 14px; font-weight: 600; }
  .caption { fill: var(--faint, gray); }
  .peer rect { fill: var(--peer, silver); }
  .ours rect { fill: var(--ours, blue); }
  .ours text { font-weight: 600; }
`;

function text(x: number, y: number, content: string, attributes = ""): string {
  return `<text x="${x}" y="${y}"${attributes}>${content.replaceAll("&", "&amp;").replaceAll("<", "&lt;")}</text>`;
}

function panel({ title, caption, decimals, bars }: Chart, left: number, top: number): string[] {
  const largest = Math.max(...bars.map((bar) => bar.value));
  const start = left + LABEL_WIDTH;
  return [
    text(left, top + 14, title, ' class="title"'),
    text(left, top + 31, caption, ' class="caption"'),
    ...bars.map(({ label, value }, index) => {
      const y = top + HEADING_HEIGHT + index * BAR_PITCH;
      const length = value > 0 ? Math.ceil((LONGEST_BAR * value) / largest) : 0;
      return (
        `<g class="${label.startsWith("tickwire") ? "ours" : "peer"}">` +
        text(start - 8, y + 12, label, ' text-anchor="end"') +
        `<rect x="${start}" y="${y}" width="${length}" height="15" rx="2"/>` +
        `${text(start + length + 6, y + 12, fixed(value, decimals))}</g>`
      );
    }),
  ];
}

/** An SVG file with a panel for each chart, each on its own scale from zero, and a line about the machine. */
export function plot(charts: Chart[], footnote: string): string {
  const shapes: string[] = [];
  let top = MARGIN;
  for (let first = 0; first < charts.length; first += COLUMNS) {
    const row = charts.slice(first, first + COLUMNS);
    shapes.push(...row.flatMap((chart, column) => panel(chart, MARGIN + column * PANEL_WIDTH, top)));
    top += HEADING_HEIGHT + BAR_PITCH * Math.max(...row.map((chart) => chart.bars.length)) + MARGIN;
  }
  const [width, height] = [2 * MARGIN + COLUMNS * PANEL_WIDTH, top + 8 + MARGIN];
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" width="${width}" height="${height}" viewBox="0 0 ${width} ${height}">`,
    `<style>${STYLE}</style>`,
    `<rect class="paper" width="${width}" height="${height}" rx="8"/>`,
    ...shapes,
    text(MARGIN, top + 8, footnote, ' class="caption"'),
    "</svg>\n",
  ].join("\n");
}
