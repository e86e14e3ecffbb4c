//! The life of the page or worker around a client. Where there is none, as in Node, nothing happens.

use tickwire_proto::internal::Connection;
use wasm_bindgen::prelude::*;

use super::socket::Listener;

const EVENTS: [&str; 4] = ["online", "pageshow", "pagehide", "visibilitychange"];

// Taken from the global scope, since a worker has no `window`.
#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_name = addEventListener)]
    fn listen(event: &str, listener: &JsValue, capture: bool) -> Result<(), JsValue>;
    #[wasm_bindgen(js_name = removeEventListener)]
    fn unlisten(event: &str, listener: &JsValue, capture: bool);

    type PageEvent;
    #[wasm_bindgen(method, getter, js_name = type)]
    fn name(this: &PageEvent) -> String;
    #[wasm_bindgen(method, getter)]
    fn persisted(this: &PageEvent) -> bool;

    type Document;
    #[wasm_bindgen(thread_local_v2, js_name = document)]
    static DOCUMENT: Option<Document>;
    #[wasm_bindgen(method, getter)]
    fn hidden(this: &Document) -> bool;
}

/// Listens to the page until it is dropped.
pub(super) struct Page(Option<Listener>);

impl Page {
    pub(super) fn watch(listener: Listener) -> Self {
        let has_events = EVENTS.iter().all(|event| listen(event, listener.as_ref(), true).is_ok());
        Self(has_events.then_some(listener))
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        if let Some(listener) = &self.0 {
            EVENTS.iter().for_each(|event| unlisten(event, listener.as_ref(), true));
        }
    }
}

pub(super) fn is_hidden() -> bool {
    DOCUMENT.with(|document| document.as_ref().is_some_and(Document::hidden))
}

/// What one of the page's events means for a connection.
pub(super) fn meaning(event: &JsValue) -> fn(&mut Connection) {
    let event: &PageEvent = event.unchecked_ref();
    match event.name().as_str() {
        "online" => Connection::handle_online,
        "pagehide" => Connection::handle_page_leaving,
        "pageshow" if event.persisted() => Connection::handle_page_restored,
        // Any update looks at whether the page is hidden.
        _ => |_| {},
    }
}
