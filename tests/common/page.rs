//! The page around a client: its events, and what a client leaves behind in it.

use wasm_bindgen::prelude::*;

#[wasm_bindgen(inline_js = "
export function fire(type) { dispatchEvent(new PageTransitionEvent(type, { persisted: true })); }
export function setHidden(value) {
  Object.defineProperty(document, 'hidden', { value, configurable: true });
  document.dispatchEvent(new Event('visibilitychange', { bubbles: true }));
}
export class Watch {
  errors = [];
  listeners = 0;
  #real = { addEventListener, removeEventListener };
  #note = (event) => this.errors.push(String(event.message ?? event.reason));
  constructor() {
    for (const type of ['error', 'unhandledrejection']) addEventListener(type, this.#note);
    for (const [name, change] of [['addEventListener', 1], ['removeEventListener', -1]]) {
      globalThis[name] = (...args) => { this.listeners += change; this.#real[name].apply(globalThis, args); };
    }
  }
  stop() {
    Object.assign(globalThis, this.#real);
    for (const type of ['error', 'unhandledrejection']) removeEventListener(type, this.#note);
    return this.errors;
  }
}")]
extern "C" {
    /// Fires an event on the window, as for a page in the back/forward cache.
    pub(crate) fn fire(event: &str);
    #[wasm_bindgen(js_name = setHidden)]
    pub(crate) fn set_hidden(hidden: bool);

    pub(crate) type Watch;
    #[wasm_bindgen(constructor)]
    pub(crate) fn new() -> Watch;
    /// How many more listeners the window has than at the start.
    #[wasm_bindgen(method, getter)]
    pub(crate) fn listeners(this: &Watch) -> i32;
    /// Returns what was thrown and not caught since the start.
    #[wasm_bindgen(method)]
    pub(crate) fn stop(this: &Watch) -> Vec<String>;
}
