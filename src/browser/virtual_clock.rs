//! The time of a client under `tickwire/testing`, which passes only when a test says so.

use tickwire_proto::internal::{Millis, Wakeup};
use wasm_bindgen::prelude::*;

use super::{Callback, Waker};

#[wasm_bindgen]
extern "C" {
    /// The `clock` of `js/client/extension.ts`.
    #[derive(Clone)]
    pub(crate) type ClockSource;

    #[wasm_bindgen(method)]
    pub(super) fn now(this: &ClockSource) -> Millis;
    #[wasm_bindgen(method)]
    pub(super) fn random(this: &ClockSource) -> f64;
    #[wasm_bindgen(method, js_name = queueTask)]
    pub(super) fn queue_task(this: &ClockSource, run: &JsValue);
    /// It replaces the timer that was set before.
    #[wasm_bindgen(method, js_name = setTimer)]
    fn set_timer(this: &ClockSource, deadline: Millis, fire: &JsValue);
}

pub(super) struct VirtualClock {
    pub(super) source: ClockSource,
    fire: Callback,
}

impl VirtualClock {
    pub(super) fn new(source: ClockSource, waker: Waker) -> Self {
        let own = source.clone();
        Self { source, fire: Callback::new(move |_| waker.wake(Wakeup::Timer(own.now()))) }
    }

    pub(super) fn set_timer(&self, deadline: Millis) {
        self.source.set_timer(deadline, self.fire.as_js_value());
    }
}

impl Drop for VirtualClock {
    fn drop(&mut self) {
        self.set_timer(Millis::INFINITY);
    }
}
