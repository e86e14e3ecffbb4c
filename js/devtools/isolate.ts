/**
 * Keeps the keys and presses that are meant for the inspector from the game, until `signal` aborts.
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

  // A press gives the keys back to the game, unless it is on the filter. The browser alone would not do that in a game
  // that cancels its presses.
  function onPress(event: Event): void {
    if (!event.composedPath().includes(root)) root.querySelector<HTMLElement>(":focus")?.blur();
  }
  // A drag has no click, and a tap moves the focus only after its "pointerup". A click by a key has no detail.
  function onRelease({ type, detail }: UIEvent): void {
    if (type === "pointerup" || detail) root.querySelector<HTMLElement>(":focus:not([type=search])")?.blur();
  }
  addEventListener("pointerdown", onPress, { capture: true, signal });
  for (const type of ["pointerup", "click"] as const) addEventListener(type, onRelease, { capture: true, signal });
}
