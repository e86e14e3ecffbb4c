/**
 * Keeps the keys and presses that are meant for the overlay from the game, until `signal` aborts.
 * @internal
 */
export function isolate(root: ShadowRoot, signal: AbortSignal): void {
  const pressedInside = new Set<string>();
  function onKey(event: KeyboardEvent): void {
    const isInside = event.composedPath().includes(root);
    if (event.type === "keydown" && !event.repeat) pressedInside[isInside ? "add" : "delete"](event.code);
    // A key that went down in the game must come up there, or its player runs on for ever.
    if (event.type === "keyup" ? pressedInside.delete(event.code) : isInside) event.stopImmediatePropagation();
  }
  for (const type of ["keydown", "keypress", "keyup"] as const) {
    addEventListener(type, onKey, { capture: true, signal });
  }
  for (const type of ["pointerdown", "mousedown", "touchstart", "click", "wheel"]) {
    root.addEventListener(type, (event) => event.stopPropagation(), { passive: true });
  }
  // After a drag or a click, the keys go back to the game.
  root.addEventListener("pointerup", () => {
    root.querySelector<HTMLElement>(":focus:not([type=search])")?.blur();
  });
}
