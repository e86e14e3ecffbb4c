//! The core's values as JavaScript has them, and back.

use std::error::Error as _;
use std::fmt;

use js_sys::{Array, Uint8Array};
use tickwire_proto::{Close, Cmd, Error, ErrorCode, Format, PacketParts, QueueDepth, Result, Stats, Traffic, error};
use wasm_bindgen::prelude::*;

use crate::browser::describe;
use crate::plain::{get, object, set};

#[wasm_bindgen(raw_module = "../bridge/errors.ts")]
extern "C" {
    #[wasm_bindgen(js_name = makeError)]
    fn make_error(code: &str, message: &str, details: &JsValue) -> JsValue;
}

/// A JavaScript exception: one of the game's on its way to be an error's cause, or a `TickwireError` to throw.
pub struct Thrown(pub(super) JsValue);

impl From<Error> for Thrown {
    fn from(error: Error) -> Self {
        Self(from_error(Some(&error)))
    }
}

impl From<Thrown> for JsValue {
    fn from(thrown: Thrown) -> Self {
        thrown.0
    }
}

impl fmt::Display for Thrown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&describe(&self.0))
    }
}

impl fmt::Debug for Thrown {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Thrown {}

/// The error for an exception from the part of the game that `what` names.
pub(super) fn failure(code: ErrorCode, what: &str, thrown: JsValue) -> Error {
    let thrown = Thrown(thrown);
    Error::new(code, format_args!("{what} failed: {thrown}")).caused_by(thrown)
}

pub(super) fn hook_failure(hook: &str, thrown: JsValue) -> Error {
    failure(ErrorCode::ConnectFailed, hook, thrown)
}

pub(super) fn from_error(error: Option<&Error>) -> JsValue {
    let Some(error) = error else { return JsValue::UNDEFINED };
    let details = object(&[
        ("cmd", error.cmd().map_or(JsValue::UNDEFINED, from_cmd)),
        ("serverCode", optional(error.server_code().map(|code| code as f64))),
        ("reply", error.reply().map_or(JsValue::UNDEFINED, bytes)),
    ]);
    if let Some(Thrown(cause)) = error.source().and_then(|source| source.downcast_ref()) {
        set(&details, &text("cause"), cause);
    }
    make_error(error.code().as_str(), error.message(), &details)
}

pub(super) fn text(text: &str) -> JsValue {
    text.into()
}

/// A copy, since wasm memory is reused, and moves when it grows.
pub(super) fn bytes(bytes: &[u8]) -> JsValue {
    Uint8Array::from(bytes).into()
}

pub(super) fn count(count: usize) -> JsValue {
    (count as f64).into()
}

fn optional(number: Option<f64>) -> JsValue {
    number.map_or(JsValue::UNDEFINED, JsValue::from)
}

pub(super) fn number(object: &JsValue, name: &str) -> Option<f64> {
    get(object, name).as_f64()
}

/// Empty if the member is absent.
pub(super) fn items(object: &JsValue, name: &str) -> Array {
    Some(get(object, name)).filter(|items| !items.is_undefined()).map_or_else(Array::new, JsValue::unchecked_into)
}

pub(super) fn to_cmd(cmd: &JsValue) -> Cmd {
    match cmd.as_f64() {
        Some(number) => (number as i64).into(),
        None => cmd.as_string().unwrap_or_default().as_str().into(),
    }
}

pub(super) fn from_cmd(cmd: &Cmd) -> JsValue {
    cmd.word().map_or_else(|| optional(cmd.number().map(|number| number as f64)), text)
}

/// A header's value: a safe integer or a BigInt.
pub(super) fn to_field(name: &str, value: JsValue, is_u64: bool) -> Result<i64> {
    let field = match value.as_f64() {
        Some(number) => Some(number as i64).filter(|number| *number >= 0 || !is_u64),
        None if is_u64 => u64::try_from(value).ok().map(u64::cast_signed),
        None => i64::try_from(value).ok(),
    };
    field.ok_or_else(|| error!(OutOfRange, "the header's {name} does not fit its field"))
}

/// A number where that is exact, and else a BigInt.
pub(super) fn from_field(name: &str, value: i64, format: &Format) -> JsValue {
    const MAX_SAFE_INTEGER: u64 = (1 << 53) - 1;
    if value < 0 && format.is_u64(name, false) {
        value.cast_unsigned().into()
    } else if value.unsigned_abs() > MAX_SAFE_INTEGER {
        value.into()
    } else {
        (value as f64).into()
    }
}

/// From a list of each field's name and value in turn.
pub(super) fn to_header(list: &Array, format: &Format) -> Result<Vec<(String, i64)>> {
    let (mut header, mut list) = (Vec::new(), list.iter());
    while let (Some(name), Some(value)) = (list.next().and_then(|name| name.as_string()), list.next()) {
        let value = to_field(&name, value, format.is_u64(&name, true))?;
        header.push((name, value));
    }
    Ok(header)
}

/// From a `WirePacket`.
pub(super) fn to_parts(packet: &JsValue, format: &Format) -> Result<PacketParts> {
    let body = get(packet, "body").unchecked_into::<Uint8Array>().to_vec();
    let mut parts = PacketParts::new(to_cmd(&get(packet, "cmd")), body);
    parts.header = to_header(&items(packet, "header"), format)?;
    Ok(parts)
}

/// To TypeScript's `PacketParts`.
pub(super) fn from_parts(packet: &PacketParts, format: &Format) -> JsValue {
    let header = object(&[]);
    for (name, value) in &packet.header {
        set(&header, &text(name), &from_field(name, *value, format));
    }
    object(&[("cmd", from_cmd(&packet.cmd)), ("header", header), ("body", bytes(&packet.body))])
}

/// An ending, with more members beside its own.
pub(super) fn from_close(close: &Close, more: &[(&str, f64)]) -> JsValue {
    let error = from_error(close.error.as_ref());
    let ending = object(&[("code", count(close.code.into())), ("reason", text(&close.reason)), ("error", error)]);
    more.iter().for_each(|(name, value)| set(&ending, &text(name), &(*value).into()));
    ending
}

pub(super) fn numbers(members: &[(&str, f64)]) -> JsValue {
    let numbers = object(&[]);
    members.iter().for_each(|(name, value)| set(&numbers, &text(name), &(*value).into()));
    numbers
}

pub(super) fn from_stats(stats: &Stats) -> JsValue {
    let traffic = |Traffic { bytes, packets, messages, .. }| {
        numbers(&[("bytes", bytes as f64), ("packets", packets as f64), ("messages", messages as f64)])
    };
    let depth = |QueueDepth { packets, bytes, .. }| numbers(&[("packets", packets as f64), ("bytes", bytes as f64)]);
    object(&[
        ("received", traffic(stats.received)),
        ("sent", traffic(stats.sent)),
        ("inbox", depth(stats.inbox)),
        ("outbox", depth(stats.outbox)),
        ("reconnects", (stats.reconnects as f64).into()),
        ("drops", (stats.drops as f64).into()),
        ("roundTrip", optional(stats.round_trip_millis)),
    ])
}
