//! The driver's calls into TypeScript, which `js/host.ts` answers. None of them throws.

use js_sys::Uint8Array;
use tickwire_proto::internal::{Call, Event, Run, Ticket};
use tickwire_proto::{Error, Result};
use wasm_bindgen::prelude::*;

use super::values::from_cmd;
use crate::driver::{Driver, Game};

#[wasm_bindgen]
extern "C" {
    #[derive(Clone)]
    pub(crate) type Host;

    /// `buffer` starts at `offset` in the positions that the calls give.
    #[wasm_bindgen(method, js_name = deliver)]
    fn deliver_run(this: &Host, buffer: &JsValue, offset: u32, calls: *const Call, count: usize) -> usize;
    #[wasm_bindgen(method, js_name = interrupt)]
    fn interrupt_run(this: &Host);
    #[wasm_bindgen(method)]
    fn opened(this: &Host);
    #[wasm_bindgen(method)]
    fn closed(this: &Host, code: u16, reason: &str, error: JsValue, unsent: usize);
    #[wasm_bindgen(method)]
    fn warned(this: &Host, warning: JsValue) -> bool;
    #[wasm_bindgen(method)]
    fn settled(this: &Host, ticket: Ticket, error: JsValue);
    #[wasm_bindgen(method)]
    fn error(this: &Host, code: &str, message: &str, cmd: JsValue) -> JsValue;
}

impl Host {
    /// The `TickwireError` for `error`.
    pub(super) fn to_js(&self, error: &Error) -> JsValue {
        self.error(error.code().as_str(), error.message(), error.cmd().map_or(JsValue::UNDEFINED, from_cmd))
    }

    fn to_js_or_undefined(&self, error: Option<Error>) -> JsValue {
        error.map_or(JsValue::UNDEFINED, |error| self.to_js(&error))
    }
}

impl Game for Host {
    fn deliver(driver: &Driver<Self>, run: &Run) -> usize {
        let in_place = if run.in_last_message { driver.last_message.take() } else { None };
        let (buffer, offset) = in_place.map(|buffer| (buffer, 0)).unwrap_or_else(|| {
            let ([.., start, _], [.., end]) = (run.calls[0], run.calls[run.calls.len() - 1]);
            (Uint8Array::from(&run.batch.bytes()[start as usize..end as usize]).buffer().into(), start)
        });
        driver.game.deliver_run(&buffer, offset, run.calls.as_ptr(), run.calls.len())
    }

    fn interrupt(&self) {
        self.interrupt_run();
    }

    fn emit(driver: &Driver<Self>, event: Event) {
        let host = &driver.game;
        match event {
            Event::Open => host.opened(),
            Event::Close(close) => {
                host.closed(close.code, &close.reason, host.to_js_or_undefined(close.error), close.unsent);
            }
        }
    }

    fn warn(driver: &Driver<Self>, warning: &Error) -> bool {
        driver.game.warned(driver.game.to_js(warning))
    }

    fn settle(&self, ticket: Ticket, result: Result<()>) {
        self.settled(ticket, self.to_js_or_undefined(result.err()));
    }
}
