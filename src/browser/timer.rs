use std::cell::Cell;
use std::rc::Rc;

use gloo_timers::callback::Timeout;
use tickwire_proto::internal::{Millis, Wakeup};
use wasm_bindgen::prelude::*;

use super::Waker;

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
    /// `None` once it has fired.
    due: Rc<Cell<Option<Millis>>>,
    timeout: Cell<Option<Timeout>>,
}

impl Timer {
    /// A timer that is already set for earlier stays: waking early is cheaper than setting it for each packet.
    pub(super) fn set(&self, deadline: Millis, waker: &Waker) {
        if deadline == Millis::INFINITY {
            self.due.set(None);
            self.timeout.set(None);
        } else if self.due.get().is_none_or(|due| deadline < due) {
            let start = now();
            let delay = (deadline - start).ceil().clamp(0.0, MAX_DELAY);
            self.due.set(Some(deadline.min(start + delay)));
            let (due, waker) = (Rc::clone(&self.due), waker.clone());
            // Timers can fire a little before the clock agrees.
            let fire = move || waker.wake(Wakeup::Timer(now().max(due.take().unwrap_or(0.0))));
            self.timeout.set(Some(Timeout::new(delay as u32, fire)));
        }
    }
}
