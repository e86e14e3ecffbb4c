//! What `js/bridge/` calls. It is no API of its own: the npm package hides it.
//!
//! TypeScript checks the types of what the game gives. The defaults, and what is possible, are known here alone.

mod codec;
mod host;
mod options;
mod receiving;
mod sending;
mod values;

use std::rc::Rc;

use host::{Host, JsGame};
use tickwire_proto::State;
use tickwire_proto::internal::{Driver, Platform};
use values::{Thrown, text};
use wasm_bindgen::prelude::*;

use crate::browser::Browser;

/// Smaller and faster than the default allocator. It extends its one heap, so what is freed serves larger needs too.
#[cfg(target_arch = "wasm32")]
#[global_allocator]
static ALLOCATOR: talc::wasm::WasmDynamicTalc = talc::wasm::new_wasm_dynamic_allocator();

/// A client's logic.
#[wasm_bindgen]
pub struct Core(Rc<Driver<JsGame>>);

#[wasm_bindgen]
impl Core {
    /// A closed client, from options that `js/client/check-options.ts` has made plain.
    #[wasm_bindgen(constructor)]
    pub fn new(host: Host, options: &JsValue, on_message: JsValue) -> Result<Core, Thrown> {
        let (config, endpoint) = (options::config(options, &host)?, options::endpoint(options, &host, on_message));
        let (game, resumes) = (JsGame::new(host, config.format.clone()), config.resume);
        Ok(Self(Driver::new(config, game, |listener| Browser::new(endpoint, resumes, listener))?))
    }

    /// What TypeScript must know of the format to make bodies.
    #[wasm_bindgen(unchecked_return_type = "import('../bridge/host.ts').FormatFacts")]
    pub fn format(&self) -> JsValue {
        options::describe_format(&self.0.format())
    }

    /// Where the connection stands.
    #[wasm_bindgen(unchecked_return_type = "import('../client/events.ts').ClientState")]
    pub fn state(&self) -> JsValue {
        text(match self.0.state() {
            State::Connecting => "connecting",
            State::Open => "open",
            State::Reconnecting => "reconnecting",
            _ => "closed",
        })
    }

    /// The counters, and the queues' depths.
    #[wasm_bindgen(unchecked_return_type = "import('../client/stats.ts').Stats")]
    pub fn stats(&self) -> JsValue {
        values::from_stats(&self.0.stats())
    }

    /// Starts connecting, and settles `ticket` with the outcome.
    pub fn connect(&self, ticket: u32) {
        self.0.connect(ticket);
    }

    /// Answers the host's `findUrl`.
    #[wasm_bindgen(js_name = urlFound)]
    pub fn url_found(&self, attempt: u32, url: String) {
        self.0.url_found(attempt, Ok(url));
    }

    /// The same with what the hook threw.
    #[wasm_bindgen(js_name = urlFailed)]
    pub fn url_failed(&self, attempt: u32, thrown: JsValue) {
        self.0.url_found(attempt, Err(values::hook_failure("url()", thrown)));
    }

    /// Answers the host's `startSession`.
    #[wasm_bindgen(js_name = loggedIn)]
    pub fn logged_in(&self, attempt: u32) {
        self.0.logged_in(attempt, Ok(()));
    }

    /// The same with what the hook threw.
    #[wasm_bindgen(js_name = loginFailed)]
    pub fn login_failed(&self, attempt: u32, thrown: JsValue) {
        self.0.logged_in(attempt, Err(values::hook_failure("onConnect", thrown)));
    }

    /// Starts or changes the heartbeat, or with `undefined` stops it.
    #[wasm_bindgen(js_name = setHeartbeat)]
    pub fn set_heartbeat(&self, heartbeat: &JsValue) -> Result<(), Thrown> {
        Ok(self.0.set_heartbeat(options::heartbeat(heartbeat))?)
    }

    /// Asks the server for its time.
    pub fn ping(&self) -> bool {
        self.0.ping()
    }

    /// What the lobby is asked once the session is lost.
    #[wasm_bindgen(js_name = setRejoin)]
    pub fn set_rejoin(&self, request: Vec<u8>) {
        self.0.set_rejoin(request);
    }

    /// The game's own close.
    pub fn close(&self, code: Option<f64>, reason: &str) -> Result<(), Thrown> {
        Ok(self.0.close(code.map(|code| code as u16), reason)?)
    }

    /// Closes for good.
    pub fn destroy(&self) {
        self.0.destroy();
    }

    /// Releases the socket, the timer and the page, after an exception has torn through the wasm. It touches no other
    /// state, which may be half changed.
    pub fn abandon(&self) {
        let platform = &self.0.platform;
        platform.set_timer(f64::INFINITY);
        platform.watch_page(false);
        platform.close_socket(1000, "");
    }
}
