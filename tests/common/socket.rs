//! A WebSocket look-alike whose other end is the test.

use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;

#[wasm_bindgen(inline_js = "
export class FakeSocket {
  readyState = 0;
  bufferedAmount = 0;
  sent = [];
  constructor(url) { this.url = url; }
  send(bytes) { this.sent.push(bytes); }
  close(code, reason) { this.readyState = 3; this.closedWith = `${code} ${reason}`.trim(); }
  takeSent() { return this.sent.splice(0); }
  hasListeners() { return Boolean(this.onopen || this.onmessage || this.onclose); }
  opens() { this.readyState = 1; this.onopen?.({}); }
  delivers(bytes) { this.onmessage?.({ data: bytes.slice().buffer }); }
  deliversText(data) { this.onmessage?.({ data }); }
  closes(code) { this.readyState = 3; this.onclose?.({ code, reason: '' }); }
  fails() { this.readyState = 3; this.onerror?.({}); this.closes(1006); }
}")]
extern "C" {
    #[derive(Clone)]
    pub(crate) type FakeSocket;
    #[wasm_bindgen(constructor)]
    pub(super) fn new(url: &str) -> FakeSocket;
    #[wasm_bindgen(method, getter)]
    pub(crate) fn url(this: &FakeSocket) -> String;
    #[wasm_bindgen(method, setter, js_name = bufferedAmount)]
    pub(crate) fn set_buffered(this: &FakeSocket, bytes: u32);
    #[wasm_bindgen(method, js_name = takeSent)]
    fn take_sent(this: &FakeSocket) -> Vec<Uint8Array>;
    /// The messages that the client sent since the last call, which must all be text.
    #[wasm_bindgen(method, js_name = takeSent)]
    pub(crate) fn sent_text(this: &FakeSocket) -> Vec<String>;
    #[wasm_bindgen(method, js_name = deliversText)]
    pub(crate) fn delivers_text(this: &FakeSocket, text: &str);
    #[wasm_bindgen(method, getter, js_name = binaryType)]
    pub(crate) fn binary_type(this: &FakeSocket) -> String;
    /// The code and reason with which the client closed it.
    #[wasm_bindgen(method, getter, js_name = closedWith)]
    pub(crate) fn closed_with(this: &FakeSocket) -> Option<String>;
    #[wasm_bindgen(method, js_name = hasListeners)]
    fn has_listeners(this: &FakeSocket) -> bool;
    #[wasm_bindgen(method)]
    pub(crate) fn opens(this: &FakeSocket);
    #[wasm_bindgen(method)]
    pub(crate) fn delivers(this: &FakeSocket, bytes: &[u8]);
    #[wasm_bindgen(method)]
    pub(crate) fn closes(this: &FakeSocket, code: u16);
    #[wasm_bindgen(method)]
    pub(crate) fn fails(this: &FakeSocket);
}

impl FakeSocket {
    /// The messages that the client sent since the last call.
    pub(crate) fn sent(&self) -> Vec<Vec<u8>> {
        self.take_sent().iter().map(Uint8Array::to_vec).collect()
    }

    /// Delivers one message with an empty packet for each command.
    pub(crate) fn delivers_empty(&self, cmds: &[u16]) {
        self.delivers(&cmds.iter().flat_map(|cmd| super::packet(*cmd, &[])).collect::<Vec<_>>());
    }

    /// Whether the client has closed it and stopped listening.
    pub(crate) fn is_released(&self) -> bool {
        self.closed_with().is_some() && !self.has_listeners()
    }
}
