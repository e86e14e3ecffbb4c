//! Reads the argument of `new Client()`.

use std::rc::Rc;

use tickwire_proto::internal::Config;
use tickwire_proto::{Format, Result};
use wasm_bindgen::JsValue;

use super::values::{Fields, must_be, to_list};
use crate::driver::{Endpoint, SocketFactory, to_array};

pub(super) fn read(options: JsValue) -> Result<(Config, Endpoint)> {
    let mut fields = Fields::new("the client's options", options)?;
    let defaults = Config::default();
    let url = fields.get("url");
    let format = fields.read("format", "\"short\"", |name| (name.as_string()? == "short").then(Format::short))?;
    let config = Config {
        format: format.unwrap_or(defaults.format),
        connect_timeout: fields.millis("connectTimeout")?.unwrap_or(defaults.connect_timeout),
        max_inbox: fields.size("maxInbox")?.unwrap_or(defaults.max_inbox),
        max_outbox: fields.size("maxOutbox")?.unwrap_or(defaults.max_outbox),
    };
    let protocols = fields.read("protocols", "a string or an array of strings", to_strings)?.unwrap_or_default();
    let factory = fields.function("socket")?.map(|make| -> SocketFactory {
        Rc::new(move |url, protocols| make.call2(&JsValue::UNDEFINED, &url.into(), &to_array(protocols)))
    });
    fields.finish()?;

    let url = url.and_then(|url| url.as_string()).ok_or_else(|| must_be("url", "a string"))?;
    Ok((config, Endpoint { url, protocols, factory }))
}

fn to_strings(value: &JsValue) -> Option<Vec<String>> {
    to_list(value).unwrap_or_else(|| vec![value.clone()]).iter().map(JsValue::as_string).collect()
}
