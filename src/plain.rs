//! Plain JavaScript objects, read and made by the names of their members.

use js_sys::{Object, Reflect};
use wasm_bindgen::prelude::*;

/// `undefined` also where `object` is none.
pub(crate) fn get(object: &JsValue, name: &str) -> JsValue {
    Reflect::get(object, &name.into()).unwrap_or(JsValue::UNDEFINED)
}

/// Does nothing where `object` refuses.
pub(crate) fn set(object: &JsValue, name: &JsValue, value: &JsValue) {
    let _ = Reflect::set(object, name, value);
}

pub(crate) fn object(members: &[(&str, JsValue)]) -> JsValue {
    let object = Object::new().into();
    for (name, value) in members {
        set(&object, &(*name).into(), value);
    }
    object
}
