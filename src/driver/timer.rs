use std::cell::Cell;

use gloo_timers::callback::Timeout;
use tickwire_proto::internal::Millis;
use wasm_bindgen::prelude::*;

/// `setTimeout` fires at once for anything longer.
const MAX_DELAY: Millis = i32::MAX as Millis;

#[wasm_bindgen]
extern "C" {
    /// The monotonic clock. Imported from the global scope, which workers and Node have and `window` they lack.
    #[wasm_bindgen(js_namespace = performance)]
    pub(crate) fn now() -> Millis;
}

/// The one timer of a client, set for the earliest of its deadlines.
#[derive(Default)]
pub(super) struct Timer {
    due: Cell<Option<Millis>>,
    timeout: Cell<Option<Timeout>>,
}

impl Timer {
    /// A timer that is already set for earlier stays: waking early is cheaper than setting it for each packet.
    pub(super) fn arm<F: FnOnce() + 'static>(&self, deadline: Option<Millis>, callback: impl FnOnce() -> F) {
        let Some(deadline) = deadline else { return self.cancel() };
        if self.due.get().is_none_or(|due| deadline < due) {
            let now = now();
            let delay = (deadline - now).ceil().clamp(0.0, MAX_DELAY);
            self.due.set(Some(deadline.min(now + delay)));
            self.timeout.set(Some(Timeout::new(delay as u32, callback())));
        }
    }

    /// Notes that the timer fired, and returns the time. Timers can fire a little before the clock agrees.
    pub(super) fn expire(&self) -> Millis {
        let due = self.due.get().unwrap_or(0.0);
        self.cancel();
        now().max(due)
    }

    fn cancel(&self) {
        self.due.set(None);
        self.timeout.set(None);
    }
}
