//! A WebSocket in binary mode, or any object of that shape.

use std::rc::Rc;

use js_sys::{Array, ArrayBuffer, Object, Uint8Array};
use tickwire_proto::internal::{Message, SocketEvent, SocketStatus, Wakeup};
use tickwire_proto::{Error, error};
use wasm_bindgen::prelude::*;
use web_sys::{BinaryType, MessageEvent, WebSocket};

use super::{Callback, Waker};
use crate::plain::get;

/// Makes a WebSocket-shaped object from an address and subprotocols.
pub(crate) type SocketFactory = Rc<dyn Fn(&str, &[String]) -> Result<JsValue, JsValue>>;

/// Dropping it detaches its callbacks.
pub(super) struct Socket {
    raw: WebSocket,
    /// A mini-game runtime's socket takes no typed array.
    sends_array_buffers: bool,
    on_open: Callback,
    on_message: Box<dyn AsRef<JsValue>>,
    on_close: Callback,
}

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(catch, js_name = String)]
    fn to_string(value: &JsValue) -> Result<String, JsValue>;
}

/// Any value in words.
pub(crate) fn describe(value: &JsValue) -> String {
    to_string(value).unwrap_or_default()
}

impl Socket {
    pub(super) fn open(
        url: &str,
        protocols: &[String],
        factory: Option<&SocketFactory>,
        on_open: Callback,
        on_message: Box<dyn AsRef<JsValue>>,
        on_close: Callback,
    ) -> Result<Self, Error> {
        let made = match factory {
            Some(factory) => factory(url, protocols),
            None => WebSocket::new_with_str_sequence(url, &to_array(protocols)).map(JsValue::from),
        };
        let raw = made.map_err(|thrown| error!(ConnectFailed, "no socket: {}", describe(&thrown)))?;
        if get(&raw, "send").is_undefined() {
            return Err(error!(ConnectFailed, "the socket option returned no WebSocket"));
        }
        let sends_array_buffers = get(&raw, "sendAs").as_string().as_deref() == Some("arraybuffer");
        let socket = Self { raw: raw.unchecked_into(), sends_array_buffers, on_open, on_message, on_close };
        socket.raw.set_binary_type(BinaryType::Arraybuffer);
        socket.attach(true);
        Ok(socket)
    }

    fn attach(&self, is_attached: bool) {
        let function = |callback| is_attached.then(|| JsValue::unchecked_ref(callback));
        self.raw.set_onopen(function(self.on_open.as_js_value()));
        self.raw.set_onmessage(function((*self.on_message).as_ref()));
        self.raw.set_onclose(function(self.on_close.as_js_value()));
        // An error is always the end, and Node 22 sends no close after it.
        self.raw.set_onerror(function(self.on_close.as_js_value()));
    }

    pub(super) fn is_open(&self) -> bool {
        self.raw.ready_state() == WebSocket::OPEN
    }

    /// The subprotocol that the server selected, unless this is a look-alike that does not say.
    pub(super) fn protocol(&self) -> Option<String> {
        get(&self.raw, "protocol").as_string()
    }

    pub(super) fn status(&self) -> SocketStatus {
        let (closing, buffered) = (self.raw.ready_state() >= WebSocket::CLOSING, self.raw.buffered_amount() as usize);
        SocketStatus { closing, buffered }
    }

    pub(super) fn send(&self, message: &Message) -> Result<(), JsValue> {
        match message {
            Message::Binary(bytes) => {
                // A copy, since a look-alike may keep what it gets, and wasm memory is reused.
                let copy = Uint8Array::from(&bytes[..]);
                if self.sends_array_buffers {
                    return self.raw.send_with_array_buffer(&copy.buffer());
                }
                self.raw.send_with_js_u8_array(&copy)
            }
            Message::Text(text) => self.raw.send_with_str(str::from_utf8(text).map_err(|_| JsValue::NULL)?),
        }
    }

    /// Closes without waiting for the answer, which a dead link takes up to a minute to not give.
    pub(super) fn close(self: Rc<Self>, code: u16, reason: &str) {
        let raw = self.raw.clone();
        // `Function.prototype`, which is a function that does nothing.
        let do_nothing = Object::get_prototype_of(self.on_open.as_js_value());
        self.attach(false);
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

/// The `onmessage` of a Rust game's sockets.
pub(crate) fn message_callback(waker: &Waker) -> Box<dyn AsRef<JsValue>> {
    let waker = waker.clone();
    Box::new(Callback::new(move |event: JsValue| {
        let Some(listener) = waker.0.upgrade() else { return };
        let data = if event.is_object() { event.unchecked_ref::<MessageEvent>().data() } else { JsValue::NULL };
        let event = match as_bytes(&data) {
            Some(bytes) => SocketEvent::binary(listener.buffer(), bytes.length() as usize, |room| bytes.copy_to(room)),
            None => {
                data.as_string().map_or(SocketEvent::Unreadable, |it| SocketEvent::Message(Message::Text(it.into())))
            }
        };
        listener.wake(Wakeup::Socket(event));
    }))
}

fn as_bytes(data: &JsValue) -> Option<Uint8Array> {
    if data.is_instance_of::<ArrayBuffer>() {
        return Some(Uint8Array::new(data));
    }
    // A view, or a buffer from another realm.
    let length = get(data, "byteLength").as_f64()? as u32;
    if !ArrayBuffer::is_view(data) {
        return Some(Uint8Array::new(data));
    }
    let view: &Uint8Array = data.unchecked_ref();
    Some(Uint8Array::new_with_byte_offset_and_length(&view.buffer(), view.byte_offset(), length))
}

/// An error event has no code.
pub(super) fn read_close(event: &JsValue) -> SocketEvent {
    let code = get(event, "code").as_f64().map(|code| code as u16);
    SocketEvent::Close(code, get(event, "reason").as_string().unwrap_or_default())
}
