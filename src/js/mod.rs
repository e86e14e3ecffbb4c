//! What `js/client.ts` calls. It is no API of its own: the npm package hides it.

mod host;
mod options;
mod values;

use std::rc::Rc;

use host::Host;
use js_sys::Array;
use tickwire_proto::internal::{Connection, HandlerId, Outgoing, ReceiverId, Ticket};
use tickwire_proto::{Endian, Result, State, error};
use values::{Fields, to_cmd, to_integer};
use wasm_bindgen::prelude::*;

use crate::driver::{Driver, now};

/// A quarter the size of the default allocator.
#[cfg(target_arch = "wasm32")]
#[global_allocator]
static ALLOCATOR: rlsf::GlobalTlsf = rlsf::GlobalTlsf::new();

type JsResult<T> = Result<T, JsValue>;

#[wasm_bindgen]
pub(crate) struct Core(Rc<Driver<Host>>);

#[wasm_bindgen]
#[expect(unreachable_pub, reason = "wasm-bindgen exports only public methods")]
impl Core {
    #[wasm_bindgen(constructor)]
    pub fn new(options: JsValue, host: &Host) -> JsResult<Core> {
        let driver = options::read(options).and_then(|(config, endpoint)| Driver::new(config, endpoint, host.clone()));
        driver.map(Self).map_err(|error| host.to_js(&error))
    }

    pub fn state(&self) -> String {
        let name = match self.0.with(|connection| connection.state()) {
            State::Connecting => "connecting",
            State::Open => "open",
            _ => "closed",
        };
        name.to_owned()
    }

    #[wasm_bindgen(js_name = littleEndian)]
    pub fn little_endian(&self) -> bool {
        self.0.with(|connection| connection.config().format.encoding().endian == Endian::Little)
    }

    pub fn connect(&self, ticket: Ticket) {
        let now = now();
        self.0.update(|connection| connection.connect(now, ticket));
    }

    pub fn close(&self, code: JsValue, reason: JsValue) -> JsResult<()> {
        self.throwing(|| {
            // What is no close code at all is refused as one out of range.
            let number = || to_integer(&code).and_then(|code| u16::try_from(code).ok()).unwrap_or(0);
            let code = (!code.is_undefined()).then(number);
            let reason = if reason.is_undefined() { Some(String::new()) } else { reason.as_string() };
            let reason = reason.ok_or_else(|| error!(BadArgument, "a close reason must be a string"))?;
            self.0.update(|connection| connection.close(code, &reason))
        })
    }

    pub fn destroy(&self) {
        self.0.update(Connection::destroy);
    }

    pub fn send(&self, cmd: JsValue, body: Vec<u8>, options: JsValue) -> JsResult<bool> {
        self.throwing(|| {
            let packet = Outgoing::new(to_cmd(&cmd)?, body);
            if !options.is_undefined() {
                Fields::new("send's options", options)?.finish()?;
            }
            self.0.update(|connection| connection.send(packet))
        })
    }

    pub fn handle(&self, cmd: JsValue, id: HandlerId, receiver: Option<ReceiverId>) -> JsResult<()> {
        let cmd = self.throwing(|| to_cmd(&cmd))?;
        self.0.update(|connection| connection.change_registry(|registry| registry.handle(cmd, id, receiver)));
        Ok(())
    }

    pub fn unhandle(&self, cmd: JsValue, receiver: Option<ReceiverId>) -> JsResult<Option<HandlerId>> {
        let cmd = self.throwing(|| to_cmd(&cmd))?;
        Ok(self.0.update(|connection| connection.change_registry(|registry| registry.unhandle(&cmd, receiver))))
    }

    pub fn observe(&self, cmd: JsValue, id: HandlerId) -> JsResult<()> {
        let cmd = self.throwing(|| to_cmd(&cmd))?;
        self.0.update(|connection| connection.registry().observe(cmd, id));
        Ok(())
    }

    pub fn unobserve(&self, id: HandlerId) {
        self.0.update(|connection| connection.registry().unobserve(id));
    }

    #[wasm_bindgen(js_name = addReceiver)]
    pub fn add_receiver(&self, id: ReceiverId, name: &str, cmds: Array, handlers: &[HandlerId]) -> JsResult<()> {
        let mut routes = Vec::new();
        for (index, handler) in (0..).zip(handlers) {
            routes.push((self.throwing(|| to_cmd(&cmds.get(index)))?, *handler));
        }
        self.0.update(|connection| connection.add_receiver(id, name, routes));
        Ok(())
    }

    #[wasm_bindgen(js_name = removeReceiver)]
    pub fn remove_receiver(&self, id: ReceiverId, name: &str) {
        self.0.update(|connection| connection.change_registry(|registry| registry.remove_receiver(id, name)));
    }

    pub fn hold(&self) {
        self.0.update(Connection::hold);
    }

    pub fn release(&self) {
        self.0.update(Connection::release);
    }
}

impl Core {
    fn throwing<T>(&self, work: impl FnOnce() -> Result<T>) -> JsResult<T> {
        work().map_err(|error| self.0.game.to_js(&error))
    }
}
