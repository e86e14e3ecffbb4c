//! The life of the page or worker around a client. Where there is none, as in Node, nothing happens.

use tickwire_proto::internal::Wakeup;
use wasm_bindgen::prelude::*;

use super::Callback;
use crate::plain::get;

const EVENTS: [&str; 5] = ["online", "beforeunload", "pageshow", "pagehide", "visibilitychange"];

// Taken from the global scope, since a worker has no `window`.
#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_name = addEventListener)]
    fn listen(event: &str, callback: &JsValue) -> Result<(), JsValue>;
    #[wasm_bindgen(js_name = removeEventListener)]
    fn unlisten(event: &str, callback: &JsValue);

    type Document;
    #[wasm_bindgen(thread_local_v2, js_name = document)]
    static DOCUMENT: Option<Document>;
    #[wasm_bindgen(method, getter)]
    fn hidden(this: &Document) -> bool;
}

/// Listens to the page until it is dropped.
pub(super) struct Page(Option<Callback>);

impl Page {
    pub(super) fn watch(callback: Callback) -> Self {
        let has_events = EVENTS.iter().all(|event| listen(event, callback.as_js_value()).is_ok());
        Self(has_events.then_some(callback))
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        if let Some(callback) = &self.0 {
            EVENTS.iter().for_each(|event| unlisten(event, callback.as_js_value()));
        }
    }
}

pub(super) fn is_hidden() -> bool {
    DOCUMENT.with(|document| document.as_ref().is_some_and(Document::hidden))
}

/// What one of the page's events means for a connection.
pub(super) fn meaning(event: &JsValue) -> Wakeup {
    match get(event, "type").as_string().as_deref() {
        Some("online") => Wakeup::Online,
        Some("beforeunload") => Wakeup::PageLeaving,
        Some("pagehide") => Wakeup::PageLeft,
        Some("pageshow") if get(event, "persisted").is_truthy() => Wakeup::PageRestored,
        _ => Wakeup::Visibility,
    }
}
