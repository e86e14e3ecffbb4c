use std::fmt;
use std::rc::Rc;
use std::time::Duration;

use tickwire_proto::Format;
use tickwire_proto::internal::{Config, Millis};
use wasm_bindgen::JsValue;

use super::Transform;
use super::transform::TransformFactory;
use crate::driver::Endpoint;

/// What a [`Client`](crate::Client) is made with.
#[derive(Clone)]
#[must_use]
pub struct Options {
    pub(super) config: Config,
    pub(super) endpoint: Endpoint,
    pub(super) transform: Option<TransformFactory>,
}

impl Options {
    /// The defaults, for the server at `url`.
    pub fn new(url: impl Into<String>) -> Self {
        Self {
            config: Config::default(),
            endpoint: Endpoint { url: url.into(), ..Endpoint::default() },
            transform: None,
        }
    }

    /// How long connecting may take: 8 seconds by default.
    pub fn connect_timeout(mut self, timeout: Duration) -> Self {
        self.config.connect_timeout = millis(timeout);
        self
    }

    /// The wire format: [`Format::short`] by default.
    pub fn format(mut self, format: Format) -> Self {
        self.config.format = format;
        self
    }

    /// How many bytes of received packets may wait for the game: 16 MiB by default.
    pub fn max_inbox(mut self, bytes: usize) -> Self {
        self.config.max_inbox = bytes;
        self
    }

    /// How many bytes of sent packets may wait for the socket: 2 MiB by default.
    pub fn max_outbox(mut self, bytes: usize) -> Self {
        self.config.max_outbox = bytes;
        self
    }

    /// How long a request waits for its reply: 10 seconds by default.
    pub fn request_timeout(mut self, timeout: Duration) -> Self {
        self.config.request_timeout = millis(timeout);
        self
    }

    /// How many requests may wait for their replies: 1,024 by default.
    pub fn max_requests(mut self, count: usize) -> Self {
        self.config.max_requests = count;
        self
    }

    /// Makes the [`Transform`] of each connection.
    pub fn transform<T: Transform + 'static>(mut self, make: impl Fn() -> T + 'static) -> Self {
        self.config.transforms = true;
        self.transform = Some(Rc::new(move || Box::new(make())));
        self
    }

    /// The subprotocols to offer: none by default.
    pub fn protocols(mut self, protocols: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.endpoint.protocols = protocols.into_iter().map(Into::into).collect();
        self
    }

    /// Makes each socket from the address and the subprotocols. Any WebSocket-shaped object will do.
    pub fn socket(mut self, factory: impl Fn(&str, &[String]) -> Result<JsValue, JsValue> + 'static) -> Self {
        self.endpoint.factory = Some(Rc::new(factory));
        self
    }
}

pub(super) fn millis(duration: Duration) -> Millis {
    duration.as_secs_f64() * 1000.0
}

impl fmt::Debug for Options {
    // Without the address, which often holds a token.
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Options").field("config", &self.config).finish_non_exhaustive()
    }
}
