//! The game's part in making and keeping a connection.

use std::fmt;
use std::pin::Pin;
use std::rc::{Rc, Weak};
use std::time::Duration;

use tickwire_proto::internal::{Attempt, Backoff, HeartbeatConfig};
use tickwire_proto::{Close, Cmd, Error, Format, Packet, PacketParts, Result, Writer, error};

use super::callbacks::Callbacks;
use super::options::millis;
use super::transform::TransformFactory;
use super::{Client, Pending, RequestOptions, SendOptions};
use tickwire_proto::internal::Driver;

pub(super) type Later<T> = Pin<Box<dyn Future<Output = Result<T>>>>;

#[derive(Clone)]
pub(super) enum Url {
    Fixed(String),
    Hook(Rc<dyn Fn() -> Later<String>>),
}

#[derive(Clone)]
pub(super) struct Hooks {
    pub(super) url: Url,
    pub(super) on_connect: Option<Rc<dyn Fn(Link) -> Later<()>>>,
    pub(super) should_reconnect: Option<Rc<ShouldReconnect>>,
    pub(super) transform: Option<TransformFactory>,
    pub(super) goodbye: Option<Template>,
}

type ShouldReconnect = dyn Fn(&Close, usize) -> bool;

/// Runs a hook to its end, and gives the connection its outcome if the client is still there.
pub(super) fn finish<T: 'static>(
    driver: &Driver<Callbacks>,
    name: &'static str,
    hook: Later<T>,
    answer: impl FnOnce(&Driver<Callbacks>, Result<T>) + 'static,
) {
    let weak = driver.weak.clone();
    let failed = move |cause: Error| error!(ConnectFailed, "{} failed: {}", name, cause).caused_by(cause);
    js_sys::futures::spawn_local(async move {
        let outcome = hook.await.map_err(failed);
        if let Some(driver) = weak.upgrade() {
            answer(&driver, outcome);
        }
    });
}

/// A packet that is written anew each time it is sent.
#[derive(Clone)]
pub(super) struct Template {
    pub(super) cmd: Cmd,
    pub(super) fill: Rc<dyn Fn(&mut Writer) -> &mut Writer>,
}

impl Template {
    pub(super) fn write(&self, format: &Format) -> Result<PacketParts> {
        PacketParts::write(format, &self.cmd, |w| (self.fill)(w))
    }
}

/// A command that the client sends at a steady pace.
#[derive(Clone)]
#[must_use]
pub struct Heartbeat {
    pub(super) packet: Template,
    pub(super) config: HeartbeatConfig,
}

impl Heartbeat {
    /// An empty packet of `cmd` every 2 seconds.
    pub fn new(cmd: impl Into<Cmd>) -> Self {
        let cmd = cmd.into();
        Self { config: HeartbeatConfig::new(cmd.clone()), packet: Template { cmd, fill: Rc::new(|w| w) } }
    }

    /// Writes each heartbeat's body.
    pub fn body(mut self, fill: impl Fn(&mut Writer) -> &mut Writer + 'static) -> Self {
        self.packet.fill = Rc::new(fill);
        self
    }

    /// The command of the server's answers, if it is not the heartbeat's own.
    pub fn reply(mut self, cmd: impl Into<Cmd>) -> Self {
        self.config.reply = cmd.into();
        self
    }

    /// The time between heartbeats.
    pub fn interval(mut self, interval: Duration) -> Self {
        self.config.interval = millis(interval);
        self
    }

    /// Ends the connection with `HEARTBEAT_TIMEOUT` when nothing at all arrives for this long. By default that is three
    /// intervals, once the server has answered a heartbeat; `Duration::MAX` is for ever.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.config.timeout = Some(millis(timeout));
        self
    }
}

impl fmt::Debug for Heartbeat {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Heartbeat").field("cmd", &self.packet.cmd).field("config", &self.config).finish()
    }
}

/// How a lost connection is made again: with waits that double, from 250 ms to 10 s, for ever.
#[derive(Clone, Copy, Debug, Default)]
#[must_use]
pub struct Reconnect(pub(super) Backoff);

impl Reconnect {
    /// The defaults.
    pub fn new() -> Self {
        Self::default()
    }

    /// The shortest wait.
    pub fn min_delay(mut self, delay: Duration) -> Self {
        self.0.min_delay = millis(delay);
        self
    }

    /// The longest wait.
    pub fn max_delay(mut self, delay: Duration) -> Self {
        self.0.max_delay = millis(delay);
        self
    }

    /// How many attempts in a row are made before the client closes.
    pub fn attempts(mut self, attempts: usize) -> Self {
        self.0.attempts = attempts;
        self
    }

    /// How long a connection must stay open for the count of attempts to start again: 5 seconds by default.
    pub fn stable_after(mut self, time: Duration) -> Self {
        self.0.stable_after = millis(time);
        self
    }
}

/// One session, for [`Options::on_connect`](crate::Options::on_connect) to log in on.
///
/// What it sends passes the outbox, and needs no flush; its replies need no pump. Once the session is over, it is
/// `NOT_CONNECTED`.
#[derive(Clone, Debug)]
pub struct Link {
    pub(super) driver: Weak<Driver<Callbacks>>,
    pub(super) attempt: Attempt,
}

impl Link {
    /// As [`Client::send_with`].
    pub fn send(
        &self,
        cmd: impl Into<Cmd>,
        mut options: SendOptions,
        fill: impl FnOnce(&mut Writer) -> &mut Writer,
    ) -> Result<bool> {
        options.marks.link = Some(self.attempt);
        self.client().map_or(Ok(false), |client| client.send_with(cmd, options, fill))
    }

    /// As [`Client::request_with`].
    #[must_use = "dropping the future aborts the request"]
    pub fn request(
        &self,
        cmd: impl Into<Cmd>,
        mut options: RequestOptions,
        fill: impl FnOnce(&mut Writer) -> &mut Writer,
    ) -> Pending<Packet> {
        options.expects.link = Some(self.attempt);
        match self.client() {
            Some(client) => client.request_with(cmd, options, fill),
            None => Pending::failed(Error::destroyed()),
        }
    }

    /// The client that is connecting, unless it has been dropped.
    pub fn client(&self) -> Option<Client> {
        self.driver.upgrade().map(|driver| Client { driver })
    }
}
