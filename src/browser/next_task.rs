use wasm_bindgen::prelude::*;
use web_sys::{MessageChannel, MessagePort};

use super::Callback;

/// Calls back once every microtask has run. A zero timer would too, but takes 4 ms, and a second in a hidden tab.
pub(super) struct NextTask {
    port: MessagePort,
    _callback: Callback,
}

impl NextTask {
    /// `None` where there is no `MessageChannel`.
    pub(super) fn new(callback: Callback) -> Option<Self> {
        let channel = MessageChannel::new().ok()?;
        let task = Self { port: channel.port1(), _callback: callback };
        task.port.set_onmessage(Some(task._callback.as_ref().unchecked_ref()));
        channel.port2().post_message(&JsValue::NULL).ok()?;
        Some(task)
    }
}

impl Drop for NextTask {
    fn drop(&mut self) {
        self.port.set_onmessage(None);
        self.port.close();
    }
}
