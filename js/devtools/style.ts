/** @internal */
export const STYLE = `
:host { all: initial !important; display: contents !important }
* { box-sizing: border-box; margin: 0; min-width: 0 }
[hidden] { display: none !important }
.frame { overflow: hidden; direction: ltr; color-scheme: dark; color: #dde3ee; background: #11151df7;
  border: 1px solid #2c3444; border-radius: 10px; font: 12px/1.5 system-ui, sans-serif;
  font-variant-numeric: tabular-nums; touch-action: manipulation }
.overlay { position: fixed; right: 12px; bottom: 12px; z-index: 2147483647; max-width: calc(100vw - 24px);
  box-shadow: 0 8px 32px #0007 }
.overlay:has(> [open]) { width: 580px }
.docked { position: relative; display: flex; flex-direction: column; height: 100%; min-height: 200px }
summary, header { padding: 0 44px 0 12px; line-height: 34px; font-weight: 600; white-space: nowrap; user-select: none }
summary { cursor: pointer }
button.close { position: absolute; top: 0; right: 0; width: 40px; height: 34px; padding: 0; border: 0; background: none;
  font-size: 20px; line-height: 1 }
.body { container-type: size; display: flex; flex-direction: column; overflow: auto; scrollbar-width: thin }
.overlay .body { height: min(540px, 100dvh - 60px) }
.docked .body { flex: 1 }
.impairment:not(:empty) { margin-left: 10px; color: #ffb866 }
.status { margin-left: 10px; font-weight: 400 }
section { padding: 10px 12px; border-top: 1px solid #2c3444 }
button, input { font: inherit; color: inherit }
button, [type=search] { padding: 3px 10px; background: #1d2431; border: 1px solid #354055; border-radius: 6px }
button { cursor: pointer; flex: none }
button:hover { background: #283246 }
button[aria-pressed=true] { background: #3b3568; border-color: #c4a7ff }
:focus-visible { outline: 2px solid #c4a7ff; outline-offset: -2px }
.status, .title, .peak, .columns, .time, .receiver, .brief, dt, pre { color: #94a0b6 }
.trip { color: #c4a7ff }
span.in, .in .way { color: #5ad7b7 }
span.out, .out .way { color: #ffb866 }
.graphs, .controls, .bar, figcaption { display: flex; gap: 6px 10px }
.controls { flex-wrap: wrap }
figure { flex: 1; position: relative; white-space: nowrap }
.title, .bar > :first-child { flex: 1 }
canvas { display: block; width: 100%; height: 44px; margin-top: 4px; background: #0a0d13; border-radius: 6px }
.peak { position: absolute; left: 6px; top: 23px; font-size: 10px }
.controls, .bar { align-items: center }
.slider { flex: 1 125px; display: flex; flex-wrap: wrap; white-space: nowrap }
[type=range] { width: 100%; accent-color: #c4a7ff }
.state { flex: none; max-height: 40%; overflow: auto; scrollbar-width: thin }
.member { display: grid; grid-template-columns: 2fr 4fr 72px 60px; gap: 8px; padding: 0 0 0 12px;
  font: 11px/20px ui-monospace, monospace }
.member span { overflow: hidden; text-overflow: ellipsis }
summary.member::before { content: "▸"; position: absolute; margin-left: -12px; color: #94a0b6 }
.state details { position: relative }
[open] > summary.member::before { content: "▾" }
.state dl { padding-left: 24px }
.packets { flex: 1; display: flex; flex-direction: column; min-height: 140px }
.columns, .row { display: grid; grid-template-columns: 54px 36px 4fr 2fr 52px 7fr; gap: 8px; padding: 1px 4px;
  font: 11px/18px ui-monospace, monospace; white-space: nowrap; text-align: left }
.columns { flex: none; margin-top: 6px; overflow: hidden }
.columns, .rows { scrollbar-gutter: stable; scrollbar-width: thin }
.rows { flex: 1; overflow-y: auto; background: #0a0d13; border-radius: 6px; contain: strict }
.rows:empty::after { content: "No packets"; display: block; padding: 24px; text-align: center; color: #94a0b6 }
.row { width: 100%; border: 0; border-radius: 0; background: none }
.row span, .columns span, .bar span { overflow: hidden; text-overflow: ellipsis }
.time, .size { text-align: right }
.detail { flex: 1.2; contain: size; margin-top: 8px; overflow: auto; scrollbar-width: thin }
dl, pre { font: 11px/16px ui-monospace, monospace }
dl { display: grid; grid-template-columns: fit-content(50%) 1fr; gap: 0 12px; margin-bottom: 6px; overflow-wrap: anywhere }
.detail .bar { position: sticky; top: 0; left: 0; background: #11151d }
@media (width < 700px) and (orientation: portrait) {
  .overlay .body { height: 55dvh }
}
@media (pointer: coarse) {
  .row { padding-block: 5px }
}
@container (width < 520px) {
  section { padding: 6px 8px }
  .columns, .row { grid-template-columns: 36px 4fr 48px 5fr }
  .time, .receiver { display: none }
  figcaption { gap: 6px; font-size: 10px }
  figure:last-child { flex: 1.3 }
  .controls { gap: 6px; font-size: 10px }
  .controls button { padding: 6px }
  .slider { flex: 1 0 0; flex-direction: column; line-height: 1.2 }
  pre { font-size: 10px }
}
@container (height < 400px) {
  canvas { height: 24px }
  .peak { display: none }
}
@container (height < 320px) {
  canvas, .packets:has(.detail:not([hidden])) > :not(.detail) { display: none }
  .detail { margin-top: 0 }
}`;
