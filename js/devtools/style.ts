/** @internal */
export const STYLE = `
:host { all: initial !important }
* { box-sizing: border-box; margin: 0; min-width: 0 }
[hidden] { display: none !important }
details { position: fixed; right: 12px; bottom: 12px; z-index: 2147483647; overflow: auto; direction: ltr;
  max-width: calc(100vw - 24px); max-height: calc(100vh - 24px); color-scheme: dark; color: #dde3ee;
  background: #11151df7; border: 1px solid #2c3444; border-radius: 10px; box-shadow: 0 8px 32px #0007;
  font: 12px/1.5 system-ui, sans-serif; font-variant-numeric: tabular-nums }
details[open] { width: 580px }
summary { padding: 7px 12px; cursor: pointer; user-select: none; font-weight: 600 }
.status { margin-left: 10px; font-weight: 400 }
section { padding: 10px 12px; border-top: 1px solid #2c3444 }
button, input { font: inherit; color: inherit }
button, [type=search] { padding: 3px 10px; background: #1d2431; border: 1px solid #354055; border-radius: 6px }
button { cursor: pointer; flex: none }
button:hover { background: #283246 }
button[aria-pressed=true] { background: #3b3568; border-color: #c4a7ff }
:focus-visible { outline: 2px solid #c4a7ff; outline-offset: -2px }
.status, .title, .peak, .columns, .time, .receiver, dt, pre { color: #94a0b6 }
.trip { color: #c4a7ff }
span.in, .in .way { color: #5ad7b7 }
span.out, .out .way { color: #ffb866 }
.graphs, .controls, .bar, figcaption { display: flex; gap: 6px 10px }
.graphs, .controls { flex-wrap: wrap }
figure { flex: 1 220px; position: relative; white-space: nowrap }
.title, .bar > :first-child { flex: 1 }
canvas { display: block; width: 100%; height: 44px; margin-top: 4px; background: #0a0d13; border-radius: 6px }
.peak { position: absolute; left: 6px; top: 23px; font-size: 10px }
.controls, .bar { align-items: center }
label { flex: 1 125px; display: flex; flex-wrap: wrap }
[type=range] { width: 100%; accent-color: #c4a7ff }
.columns, .row { display: grid; grid-template-columns: 54px 36px 4fr 2fr 52px 7fr; gap: 8px; padding: 1px 4px;
  font: 11px/18px ui-monospace, monospace; white-space: nowrap; text-align: left }
.columns { margin-top: 6px; overflow: hidden }
.columns, .rows { scrollbar-gutter: stable; scrollbar-width: thin }
.rows { height: min(200px, 28vh); overflow-y: auto; background: #0a0d13; border-radius: 6px; contain: strict }
.rows:empty::after { content: "No packets"; display: block; padding: 24px; text-align: center; color: #94a0b6 }
.row { width: 100%; border: 0; border-radius: 0; background: none }
.row span, .columns span, .bar span { overflow: hidden; text-overflow: ellipsis }
.time, .size { text-align: right }
.detail { height: min(170px, 24vh); margin-top: 8px; overflow: auto; scrollbar-width: thin }
dl, pre { font: 11px/16px ui-monospace, monospace }
dl { display: grid; grid-template-columns: fit-content(50%) 1fr; gap: 0 12px; margin-bottom: 6px; overflow-wrap: anywhere }
@media (max-width: 520px) {
  .columns, .row { grid-template-columns: 36px 3fr 2fr 52px 3fr }
  .time { display: none }
}`;
