//! The driver's calls into TypeScript. `js/bridge/host.ts` describes the other end.

use js_sys::Array;
use tickwire_proto::internal::{Attempt, Call, Direction, Driver, Event, Game, HandlerId, Kind, Run, Signal, Ticket};
use tickwire_proto::{Close, Error, ErrorCode, Format, Packet, PacketParts, Result};
use wasm_bindgen::prelude::*;

use super::codec::codec_failure;
use super::values::{failure, from_close, from_error, from_field, from_parts, numbers, text, to_parts};
use crate::browser::Browser;
use crate::plain::{object, set};

#[wasm_bindgen]
extern "C" {
    /// One client's TypeScript side. Only the methods marked `catch` may throw.
    #[derive(Clone)]
    #[wasm_bindgen(typescript_type = "import('../bridge/host.ts').Host")]
    pub type Host;

    #[wasm_bindgen(method)]
    fn enter(this: &Host, work: &mut dyn FnMut());
    #[wasm_bindgen(method, js_name = copyMessage)]
    pub(super) fn copy_message(this: &Host, to: *mut u8);
    #[wasm_bindgen(method)]
    fn deliver(
        this: &Host,
        calls: *const Call,
        count: usize,
        bytes: *const u8,
        in_message: bool,
        headers: Option<Array>,
    ) -> usize;
    #[wasm_bindgen(method)]
    fn interrupt(this: &Host);
    #[wasm_bindgen(method)]
    fn emit(this: &Host, event: &str, value: &JsValue);
    #[wasm_bindgen(method)]
    fn warn(this: &Host, warning: &JsValue, may_listen: bool);
    #[wasm_bindgen(method)]
    fn settle(this: &Host, ticket: Ticket, error: &JsValue, reply: &JsValue);
    #[wasm_bindgen(method)]
    fn tap(this: &Host, packet: &JsValue, handler: HandlerId);

    #[wasm_bindgen(method, js_name = findUrl)]
    fn find_url(this: &Host, attempt: Attempt);
    #[wasm_bindgen(method, catch, js_name = makeSocket)]
    pub(super) fn make_socket(this: &Host, url: &str, protocols: &Array) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(method, catch, js_name = startSession)]
    fn start_session(this: &Host, attempt: Attempt) -> Result<(), JsValue>;
    #[wasm_bindgen(method, js_name = endSession)]
    fn end_session(this: &Host);
    #[wasm_bindgen(method, js_name = shouldReconnect)]
    fn should_reconnect(this: &Host, info: &JsValue) -> bool;
    #[wasm_bindgen(method)]
    fn compose(this: &Host, is_goodbye: bool) -> JsValue;
    #[wasm_bindgen(method, catch)]
    fn transform(this: &Host, is_outgoing: bool, packet: &JsValue) -> Result<JsValue, JsValue>;

    #[wasm_bindgen(method, catch)]
    pub(super) fn split(this: &Host, bytes: &[u8]) -> Result<f64, JsValue>;
    #[wasm_bindgen(method, catch)]
    pub(super) fn decode(this: &Host, frame: &[u8], is_text: bool) -> Result<Array, JsValue>;
    #[wasm_bindgen(method, catch)]
    pub(super) fn cipher(this: &Host, is_outgoing: bool, bytes: &[u8]) -> Result<Vec<u8>, JsValue>;
}

pub(super) struct JsGame {
    pub(super) host: Host,
    format: Format,
    /// The format's header fields, as strings that need no decoding for each packet.
    field_names: Vec<JsValue>,
}

impl JsGame {
    pub(super) fn new(host: Host, format: Format) -> Self {
        Self { host, field_names: format.field_names().iter().map(JsValue::from).collect(), format }
    }

    /// The header of each packet of a run.
    fn headers(&self, Run { batch, calls, .. }: &Run) -> Array {
        let headers = Array::new();
        for index in calls[0][1]..=calls[calls.len() - 1][1] {
            let header = object(&[]);
            for (name, value) in batch.header(index as usize) {
                let value = from_field(name, value, &self.format);
                match self.format.field_names().iter().position(|known| known == name) {
                    Some(place) => set(&header, &self.field_names[place], &value),
                    None => set(&header, &text(name), &value),
                }
            }
            headers.push(&header);
        }
        headers
    }

    fn packet(&self, packet: &Packet) -> JsValue {
        from_parts(&packet.to_parts(), &self.format)
    }

    /// The game's part in the format has thrown.
    fn format_failure(&self, thrown: JsValue) -> Error {
        match self.format.kind() {
            Kind::Codec => codec_failure(thrown),
            _ => failure(ErrorCode::TransformFailed, "the transform", thrown),
        }
    }
}

impl Game for JsGame {
    type Platform = Browser;

    fn enter(&self, work: &mut dyn FnMut()) {
        self.host.enter(&mut || work());
    }

    fn deliver(driver: &Driver<Self>, run: &Run) -> usize {
        let Run { batch, calls, in_last_message } = run;
        let headers = batch.has_headers().then(|| driver.game.headers(run));
        driver.game.host.deliver(calls.as_ptr(), calls.len(), batch.bytes().as_ptr(), *in_last_message, headers)
    }

    fn interrupt(&self) {
        self.host.interrupt();
    }

    fn emit(driver: &Driver<Self>, event: &Event) {
        let (name, value) = match event {
            Event::Open => ("open", JsValue::UNDEFINED),
            Event::Close(close) => ("close", from_close(close, &[("unsent", close.unsent as f64)])),
            Event::Reconnecting(next) => {
                let more = [("attempt", next.attempt as f64), ("delay", next.delay_millis)];
                ("reconnecting", from_close(&next.cause, &more))
            }
            Event::Pong(pong) => {
                let times =
                    [("sentAt", pong.sent_at), ("serverTime", pong.server_time), ("receivedAt", pong.received_at)];
                ("pong", numbers(&times))
            }
        };
        driver.game.host.emit(name, &value);
    }

    fn warn(driver: &Driver<Self>, warning: &Error, may_listen: bool) {
        driver.game.host.warn(&from_error(Some(warning)), may_listen);
    }

    fn settle(&self, ticket: Ticket, result: Result<Option<Packet>>) {
        let reply = if let Ok(Some(reply)) = &result { self.packet(reply) } else { JsValue::UNDEFINED };
        self.host.settle(ticket, &from_error(result.as_ref().err()), &reply);
    }

    fn tap(&self, packet: &Packet, handler: Option<HandlerId>) {
        self.host.tap(&self.packet(packet), handler.unwrap_or(0));
    }

    fn find_url(driver: &Driver<Self>, attempt: Attempt) {
        driver.game.host.find_url(attempt);
    }

    fn start_session(driver: &Driver<Self>, attempt: Attempt) {
        if let Err(thrown) = driver.game.host.start_session(attempt) {
            driver.logged_in(attempt, Err(driver.game.format_failure(thrown)));
        }
    }

    fn end_session(&self) {
        self.host.end_session();
    }

    fn should_reconnect(&self, cause: &Close, attempt: usize) -> bool {
        self.host.should_reconnect(&from_close(cause, &[("attempt", attempt as f64)]))
    }

    fn compose(driver: &Driver<Self>, signal: Signal) -> Option<PacketParts> {
        let packet = driver.game.host.compose(signal == Signal::Goodbye);
        if packet.is_undefined() { None } else { to_parts(&packet, &driver.game.format).ok() }
    }

    fn transform(&self, direction: Direction, packet: PacketParts) -> Result<PacketParts> {
        let changed = self.host.transform(direction == Direction::Outgoing, &from_parts(&packet, &self.format));
        to_parts(&changed.map_err(|thrown| self.format_failure(thrown))?, &self.format)
    }
}
