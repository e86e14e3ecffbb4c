//! Reads JavaScript values, which may be anything, into Rust's types.

use js_sys::{Array, Function, Object, Reflect};
use tickwire_proto::internal::{Millis, Quoted};
use tickwire_proto::{Cmd, Error, Result, error};
use wasm_bindgen::prelude::*;

pub(super) fn to_integer(value: &JsValue) -> Option<i64> {
    const MAX_SAFE_INTEGER: f64 = 9_007_199_254_740_991.0;
    value.as_f64().filter(|number| number.trunc() == *number && number.abs() <= MAX_SAFE_INTEGER).map(|n| n as i64)
}

pub(super) fn to_cmd(value: &JsValue) -> Result<Cmd> {
    let cmd = to_integer(value).map(Cmd::from).or_else(|| Some(value.as_string()?.as_str().into()));
    cmd.ok_or_else(|| error!(BadArgument, "a command must be an integer or a string"))
}

pub(super) fn from_cmd(cmd: &Cmd) -> JsValue {
    cmd.word().map_or_else(|| JsValue::from_f64(cmd.number().unwrap_or(0) as f64), JsValue::from_str)
}

pub(super) fn to_list(value: &JsValue) -> Option<Vec<JsValue>> {
    value.dyn_ref::<Array>().map(Array::to_vec)
}

/// An object of options. It remembers what was asked for, so that a misspelt name is an error.
pub(super) struct Fields {
    what: &'static str,
    object: Object,
    known: Vec<&'static str>,
}

impl Fields {
    pub(super) fn new(what: &'static str, value: JsValue) -> Result<Self> {
        if !value.is_object() || Array::is_array(&value) {
            return Err(error!(BadOption, "{what} must be an object"));
        }
        Ok(Self { what, object: value.unchecked_into(), known: Vec::new() })
    }

    /// `None` if it is absent or `undefined`.
    pub(super) fn get(&mut self, name: &'static str) -> Option<JsValue> {
        self.known.push(name);
        Reflect::get(&self.object, &name.into()).ok().filter(|value| !value.is_undefined())
    }

    /// An option that `convert` must accept, or else the error says that it must be `expected`.
    pub(super) fn read<T>(
        &mut self,
        name: &'static str,
        expected: &str,
        convert: fn(&JsValue) -> Option<T>,
    ) -> Result<Option<T>> {
        self.get(name).map(|value| convert(&value).ok_or_else(|| must_be(name, expected))).transpose()
    }

    pub(super) fn millis(&mut self, name: &'static str) -> Result<Option<Millis>> {
        self.read(name, "a number of milliseconds", |value| value.as_f64().filter(|millis| *millis >= 0.0))
    }

    pub(super) fn size(&mut self, name: &'static str) -> Result<Option<usize>> {
        self.read(name, "a whole number below 2^32", |value| to_integer(value)?.try_into().ok())
    }

    pub(super) fn function(&mut self, name: &'static str) -> Result<Option<Function>> {
        self.read(name, "a function", |value| value.dyn_ref().cloned())
    }

    /// Refuses any name that was not asked for.
    pub(super) fn finish(self) -> Result<()> {
        let keys = Object::keys(&self.object).to_vec();
        match keys.iter().filter_map(JsValue::as_string).find(|key| !self.known.contains(&key.as_str())) {
            Some(key) => {
                let known = self.known.iter().fold(String::new(), |list, name| list + " " + name);
                Err(error!(BadOption, "unknown name {} in {}; known are:{known}", Quoted(&key), self.what))
            }
            None => Ok(()),
        }
    }
}

pub(super) fn must_be(name: &str, expected: &str) -> Error {
    error!(BadOption, "{name} must be {expected}")
}
