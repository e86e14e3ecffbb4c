//! Firefox makes each WebSocket wait longer after every one that failed, until a resume misses its grace time. A
//! failed fetch costs nothing, so there the client asks the server's `/healthz` first.

use js_sys::{Array, Promise};
use tickwire_proto::internal::origin_of;
use wasm_bindgen::prelude::*;

use super::once;
use crate::plain::{get, object};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(thread_local_v2, js_name = navigator)]
    static NAVIGATOR: Option<js_sys::Object>;

    fn fetch(url: &str, options: &JsValue) -> Promise;
    type Thenable;
    #[wasm_bindgen(method)]
    fn then(this: &Thenable, callback: &JsValue);
}

pub(super) fn is_needed() -> bool {
    // Only Firefox has this member.
    NAVIGATOR.with(|navigator| navigator.as_ref().is_some_and(|navigator| get(navigator, "buildID").is_truthy()))
}

/// Tells `answer` whether anything answers HTTP where `url`, a WebSocket's address, points.
pub(super) fn send(url: &str, answer: impl Fn(bool) + 'static) {
    let options = object(&[("mode", "no-cors".into()), ("cache", "no-store".into()), ("credentials", "omit".into())]);
    let outcomes = Promise::all_settled(&Array::of1(&fetch(&health_address(url), &options)));
    let settled = move |outcomes: JsValue| answer(get(&get(&outcomes, "0"), "value").is_object());
    outcomes.unchecked_ref::<Thenable>().then(&once(Box::new(settled)));
}

fn health_address(url: &str) -> String {
    let origin = origin_of(url);
    match origin.strip_prefix("ws") {
        Some(rest) => format!("http{rest}/healthz"),
        None => format!("{origin}/healthz"),
    }
}
