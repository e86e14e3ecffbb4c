use std::rc::Rc;

use js_sys::{Array, ArrayBuffer, Object, Uint8Array};
use tickwire_proto::internal::{Message, SocketStatus};
use tickwire_proto::{Error, error};
use wasm_bindgen::prelude::*;
use web_sys::{BinaryType, MessageEvent, WebSocket};

/// Makes a WebSocket-shaped object from an address and subprotocols.
pub(crate) type SocketFactory = Rc<dyn Fn(&str, &[String]) -> Result<JsValue, JsValue>>;

pub(super) enum SocketEvent {
    Open,
    /// With the `ArrayBuffer` that it came in, if that is the message's alone.
    Message(Message, Option<JsValue>),
    /// A message that is neither bytes nor text.
    Unreadable,
    /// Without a code if the socket failed.
    Close(Option<u16>, String),
}

pub(super) type Listener = Closure<dyn Fn(JsValue)>;

/// A WebSocket in binary mode, or any object of that shape. Dropping it detaches its listeners.
pub(super) struct Socket {
    raw: WebSocket,
    listeners: [Listener; 4],
}

// web-sys would throw through the wasm stack if a look-alike left out what a real event always has.
#[wasm_bindgen]
extern "C" {
    type Loose;
    #[wasm_bindgen(method, getter)]
    fn code(this: &Loose) -> Option<u16>;
    #[wasm_bindgen(method, getter)]
    fn reason(this: &Loose) -> JsValue;
    #[wasm_bindgen(method, getter, js_name = send)]
    fn send_method(this: &Loose) -> JsValue;
    #[wasm_bindgen(method, getter, js_name = byteLength)]
    fn byte_length(this: &Loose) -> Option<u32>;
    /// `Object(x)` is `x`, which wasm-bindgen then copies in with one call where `to_vec` takes three.
    #[wasm_bindgen(js_name = Object)]
    fn copy_in(bytes: &Uint8Array) -> Vec<u8>;
    #[wasm_bindgen(catch, js_name = String)]
    fn describe(value: &JsValue) -> Result<String, JsValue>;
}

impl Socket {
    /// `listeners` are for the events `open`, `message`, `close` and `error`.
    pub(super) fn open(
        url: &str,
        protocols: &[String],
        factory: Option<&SocketFactory>,
        listeners: [Listener; 4],
    ) -> Result<Box<Self>, Error> {
        let made = match factory {
            Some(factory) => factory(url, protocols),
            None => WebSocket::new_with_str_sequence(url, &to_array(protocols)).map(JsValue::from),
        };
        let raw =
            made.map_err(|thrown| error!(ConnectFailed, "no socket: {}", describe(&thrown).unwrap_or_default()))?;
        if !raw.is_object() || raw.unchecked_ref::<Loose>().send_method().is_undefined() {
            return Err(error!(ConnectFailed, "the socket option returned no WebSocket"));
        }
        let socket = Box::new(Self { raw: raw.unchecked_into(), listeners });
        socket.raw.set_binary_type(BinaryType::Arraybuffer);
        socket.attach(true);
        Ok(socket)
    }

    fn attach(&self, attached: bool) {
        let setters = [WebSocket::set_onopen, WebSocket::set_onmessage, WebSocket::set_onclose, WebSocket::set_onerror];
        for (set, listener) in setters.iter().zip(&self.listeners) {
            set(&self.raw, attached.then(|| listener.as_ref().unchecked_ref()));
        }
    }

    pub(super) fn is_open(&self) -> bool {
        self.raw.ready_state() == WebSocket::OPEN
    }

    pub(super) fn status(&self) -> SocketStatus {
        let (closing, buffered) = (self.raw.ready_state() >= WebSocket::CLOSING, self.raw.buffered_amount() as usize);
        SocketStatus { closing, buffered }
    }

    pub(super) fn send(&self, message: &Message) -> Result<(), JsValue> {
        match message {
            // A copy, since a look-alike may keep what it gets, and wasm memory is reused.
            Message::Binary(bytes) => self.raw.send_with_js_u8_array(&Uint8Array::from(&bytes[..])),
            Message::Text(text) => self.raw.send_with_str(str::from_utf8(text).map_err(|_| JsValue::NULL)?),
        }
    }

    /// Closes without waiting for the answer, which a dead link takes up to a minute to not give.
    pub(super) fn close(self: Box<Self>, code: u16, reason: &str) {
        let raw = self.raw.clone();
        // `Function.prototype`, which is a function that does nothing.
        let do_nothing = Object::get_prototype_of(self.listeners[0].as_ref());
        drop(self);
        if raw.ready_state() == WebSocket::CONNECTING {
            // Node's `ws` reports the abandoned handshake as an error, and ends the process if nothing listens.
            raw.set_onerror(Some(do_nothing.unchecked_ref()));
        }
        // The arguments are valid, and nothing is left to do about a look-alike that throws all the same.
        let _ = raw.close_with_code_and_reason(code, reason);
    }
}

impl Drop for Socket {
    fn drop(&mut self) {
        self.attach(false);
    }
}

pub(crate) fn to_array(protocols: &[String]) -> Array {
    protocols.iter().map(JsValue::from).collect()
}

pub(super) fn read_message(event: JsValue) -> SocketEvent {
    let data = if event.is_object() { event.unchecked_ref::<MessageEvent>().data() } else { JsValue::NULL };
    if !data.is_object() {
        let text = data.as_string().map(|text| Message::Text(text.into_bytes()));
        return text.map_or(SocketEvent::Unreadable, |text| SocketEvent::Message(text, None));
    }
    // Not `instanceof`, which fails for a buffer from another realm.
    let Some(length) = data.unchecked_ref::<Loose>().byte_length() else { return SocketEvent::Unreadable };
    if ArrayBuffer::is_view(&data) {
        let view: &Uint8Array = data.unchecked_ref();
        let bytes = Uint8Array::new_with_byte_offset_and_length(&view.buffer(), view.byte_offset(), length);
        return SocketEvent::Message(Message::Binary(copy_in(&bytes)), None);
    }
    SocketEvent::Message(Message::Binary(copy_in(&Uint8Array::new(&data))), Some(data))
}

pub(super) fn read_close(event: &JsValue) -> SocketEvent {
    if !event.is_object() {
        return SocketEvent::Close(None, String::new());
    }
    let event: &Loose = event.unchecked_ref();
    SocketEvent::Close(event.code(), event.reason().as_string().unwrap_or_default())
}
