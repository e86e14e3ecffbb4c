use std::time::Duration;

use crate::Error;

/// Where a client stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum State {
    /// Not connected, and not trying.
    Closed,
    /// Making the first attempt.
    Connecting,
    /// Packets flow.
    Open,
    /// The connection was lost, and is being made again.
    Reconnecting,
}

/// How a connection, or an attempt at one, ended.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Close {
    /// The WebSocket close code; 1006 where neither side gave one.
    pub code: u16,
    /// The close reason, often empty.
    pub reason: String,
    /// The cause, unless the game or the server closed in the ordinary way.
    pub error: Option<Error>,
    /// How many packets `send` accepted that never reached the socket, other than those marked `latest` or `ttl`.
    /// With resume, also those that did but are not acknowledged, unless the game closed an open link.
    pub unsent: usize,
}

impl Close {
    pub(crate) fn new(code: u16, reason: &str, error: Option<Error>) -> Box<Self> {
        Box::new(Self { code, reason: reason.to_owned(), error, unsent: 0 })
    }
}

/// An attempt to reconnect that is about to be made.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Reconnecting {
    /// Its number, from 1. The count starts again once a connection has proved stable.
    pub attempt: usize,
    #[doc(hidden)]
    pub delay_millis: f64,
    /// How the last socket, or the last attempt, ended.
    pub cause: Close,
}

impl Reconnecting {
    /// The wait before it.
    pub fn delay(&self) -> Duration {
        Duration::from_secs_f64(self.delay_millis / 1000.0)
    }
}

/// The server's answer to a ping. All three times are in milliseconds.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pong {
    /// When the ping left, by `performance.now()`.
    pub sent_at: f64,
    /// When the server got it, by the clock that its rooms read.
    pub server_time: f64,
    /// When the answer arrived, by `performance.now()`.
    pub received_at: f64,
}

/// A change of the connection, which the game sees in order with its packets.
#[derive(Clone, Debug, PartialEq)]
pub enum Event {
    /// The connection opened.
    Open,
    /// The connection ended.
    Close(Box<Close>),
    /// The connection was lost, or an attempt failed, and another follows.
    Reconnecting(Box<Reconnecting>),
    /// The server told its time.
    Pong(Box<Pong>),
}
