//! Plain values to and from `js/bridge.ts`.
//!
//! TypeScript checks the type of what the game gives, and lines the values up for Rust to pull in order. Rust
//! pushes values the other way, and then names the method of `js/host.ts` that takes them. Handling a `JsValue`
//! here, with its drop and its ways to fail, would make the download a quarter larger.

use tickwire_proto::{Cmd, Error, PacketParts};
use wasm_bindgen::prelude::*;

#[wasm_bindgen(raw_module = "../bridge/bridge.ts", js_namespace = bridge)]
extern "C" {
    /// NaN for a value that is absent.
    #[wasm_bindgen(js_name = pullNumber)]
    pub(super) fn pull_number() -> f64;
    #[wasm_bindgen(js_name = pull)]
    pub(super) fn pull_string() -> Option<String>;
    #[wasm_bindgen(js_name = pull)]
    pub(super) fn pull_bytes() -> Vec<u8>;
    #[wasm_bindgen(js_name = isStringNext)]
    fn is_string_next() -> bool;

    /// NaN arrives as `undefined`.
    #[wasm_bindgen(js_name = pushNumber)]
    pub(super) fn push_number(number: f64);
    #[wasm_bindgen(js_name = push)]
    pub(super) fn push_string(string: &str);
    #[wasm_bindgen(js_name = pushBytes)]
    pub(super) fn push_bytes(bytes: &[u8]);
    #[wasm_bindgen(js_name = push)]
    pub(super) fn push_value(value: &JsValue);
    /// Replaces the last five values with the `TickwireError` that they describe.
    #[wasm_bindgen(js_name = foldError)]
    fn fold_error();

    /// Calls a method of the client's host with the pushed values, and returns whether its result is truthy.
    pub(super) fn tell(client: u32, method: &str) -> bool;
    /// Has the host make `count` calls, on the pushed buffer, which starts at `offset` in the calls' positions.
    pub(super) fn deliver(client: u32, offset: u32, calls: *const [u32; 4], count: usize) -> usize;
    #[wasm_bindgen(catch, js_name = makeSocket)]
    pub(super) fn make_socket(client: u32, url: &str, protocols: &JsValue) -> Result<JsValue, JsValue>;
}

pub(super) fn pull_option() -> Option<f64> {
    Some(pull_number()).filter(|number| !number.is_nan())
}

/// An id, a count or an index; 0 if absent.
#[inline(never)]
pub(super) fn pull_u32() -> u32 {
    pull_number() as u32
}

pub(super) fn pull_text() -> String {
    pull_string().unwrap_or_default()
}

pub(super) fn pull_cmd() -> Cmd {
    if is_string_next() { pull_text().as_str().into() } else { (pull_number() as i64).into() }
}

/// A command, a body, and a count of header fields with each one's name and value.
pub(super) fn pull_packet() -> PacketParts {
    let mut packet = PacketParts::new(pull_cmd(), pull_bytes());
    for _ in 0..pull_u32() {
        packet.set_field(&pull_text(), pull_number() as i64);
    }
    packet
}

pub(super) fn push_absent() {
    push_number(f64::NAN);
}

pub(super) fn push_cmd(cmd: &Cmd) {
    match cmd.word() {
        Some(word) => push_string(word),
        None => push_number(cmd.number().unwrap_or(0) as f64),
    }
}

/// A command, a body, and each header field's name and value.
pub(super) fn push_packet(packet: &PacketParts) {
    push_cmd(&packet.cmd);
    push_bytes(&packet.body);
    for (name, value) in &packet.header {
        push_string(name);
        push_number(*value as f64);
    }
}

pub(super) fn push_error(error: Option<&Error>) {
    let Some(error) = error else { return push_absent() };
    push_string(error.code().as_str());
    push_string(error.message());
    error.cmd().map_or_else(push_absent, push_cmd);
    push_number(error.server_code().map_or(f64::NAN, |code| code as f64));
    push_bytes(error.reply().unwrap_or_default());
    fold_error();
}
