use std::fmt;
use std::rc::Rc;
use std::time::Duration;

use tickwire_proto::internal::{Config, Millis};
use tickwire_proto::{Close, Cmd, Dispatch, Flush, Format, Writer};
use wasm_bindgen::JsValue;

use super::hooks::{Hooks, Template, Url};
use super::{Heartbeat, Link, Reconnect, Transform};
use crate::browser::{Endpoint, message_callback};

/// What a [`Client`](crate::Client) is made with.
#[derive(Clone)]
#[must_use]
pub struct Options {
    pub(super) config: Config,
    pub(super) endpoint: Endpoint,
    pub(super) hooks: Hooks,
    pub(super) heartbeat: Option<Heartbeat>,
}

impl Options {
    /// The defaults, for the server at `url`.
    pub fn new(url: impl Into<String>) -> Self {
        Self::with_url(Url::Fixed(url.into()))
    }

    /// The defaults, with a function that finds the address before each attempt, such as with a fresh token.
    pub fn with_url_from<F>(find: impl Fn() -> F + 'static) -> Self
    where
        F: Future<Output = crate::Result<String>> + 'static,
    {
        Self::with_url(Url::Hook(Rc::new(move || Box::pin(find()))))
    }

    fn with_url(url: Url) -> Self {
        let hooks = Hooks { url, on_connect: None, should_reconnect: None, transform: None, goodbye: None };
        let on_message = Rc::new(message_callback);
        let endpoint = Endpoint { protocols: Vec::new(), factory: None, on_message, clock: None };
        Self { config: Config::default(), endpoint, hooks, heartbeat: None }
    }

    /// Logs in on each new socket, before the client counts as open and before anything else is sent.
    pub fn on_connect<F>(mut self, hook: impl Fn(Link) -> F + 'static) -> Self
    where
        F: Future<Output = crate::Result<()>> + 'static,
    {
        self.hooks.on_connect = Some(Rc::new(move |link| Box::pin(hook(link))));
        self
    }

    /// Makes a connection that has been open again when it is lost.
    pub fn reconnect(mut self, reconnect: Reconnect) -> Self {
        self.config.reconnect = Some(reconnect.0);
        self
    }

    /// Loses no packet when the socket is lost. It implies reconnecting and batching, and needs `tickwire-server`
    /// or its gateway.
    pub fn resume(mut self, resume: bool) -> Self {
        self.config.resume = resume;
        self
    }

    /// Is asked, with the cause and the attempt's number, before each attempt to reconnect. `false` closes.
    pub fn should_reconnect(mut self, hook: impl Fn(&Close, usize) -> bool + 'static) -> Self {
        self.hooks.should_reconnect = Some(Rc::new(hook));
        self
    }

    /// Sends a heartbeat while the client is open.
    pub fn heartbeat(mut self, heartbeat: Heartbeat) -> Self {
        self.heartbeat = Some(heartbeat);
        self
    }

    /// Sends this packet last when the game closes an open client, and if it can when the page is left.
    pub fn goodbye(mut self, cmd: impl Into<Cmd>, fill: impl Fn(&mut Writer) -> &mut Writer + 'static) -> Self {
        self.config.says_goodbye = true;
        self.hooks.goodbye = Some(Template { cmd: cmd.into(), fill: Rc::new(fill) });
        self
    }

    /// When handlers run: as packets arrive by default.
    pub fn dispatch(mut self, dispatch: Dispatch) -> Self {
        self.config.dispatch = dispatch;
        self
    }

    /// When sent packets leave: by default at once, or with resume in a microtask.
    pub fn flush(mut self, flush: Flush) -> Self {
        self.config.flush = Some(flush);
        self
    }

    /// The size in bytes at which a batch of packets is split: 16 KiB by default.
    pub fn max_batch(mut self, bytes: usize) -> Self {
        self.config.max_batch = bytes;
        self
    }

    /// How many bytes the socket may hold before packets wait in the outbox: 64 KiB by default.
    pub fn max_buffered(mut self, bytes: usize) -> Self {
        self.config.max_buffered = bytes;
        self
    }

    /// How long an attempt to connect may take, with its hooks: 8 seconds by default.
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
        self.hooks.transform = Some(Rc::new(move || Box::new(make())));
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
