//! The methods of [`Client`] that a game calls each frame.

use std::time::Duration;

use tickwire_proto::internal::{self, Polled};
use tickwire_proto::{Close, Packet, Pong, Reconnecting, Stats};

use super::Client;
use super::options::millis;

/// How much one [`Client::pump`] may do. By default, all that waits.
#[derive(Clone, Copy, Debug)]
#[must_use]
pub struct Budget(internal::Budget);

impl Budget {
    /// No limit.
    pub fn new() -> Self {
        Self(internal::Budget::ALL)
    }

    /// Stops after this many packets.
    pub fn max_packets(mut self, count: usize) -> Self {
        self.0.packets = count;
        self
    }

    /// Stops after the packet during which this much time runs out.
    pub fn max_time(mut self, time: Duration) -> Self {
        self.0.millis = Some(millis(time));
        self
    }
}

impl Default for Budget {
    fn default() -> Self {
        Self::new()
    }
}

/// What [`Client::poll`] returns.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Event {
    /// A packet that no handler, observer or request wants.
    Packet(Packet),
    /// The connection opened, for the first time or again.
    Open,
    /// The connection was lost, or an attempt failed, and another follows.
    Reconnecting(Reconnecting),
    /// The connection ended.
    Close(Close),
    /// The server answered a [`Client::ping`].
    Pong(Pong),
}

impl Client {
    /// With manual dispatch: runs handlers and listeners for what waits, and returns how many packets that was.
    ///
    /// It stops after a reply, so that the code which awaits it runs before the next packet.
    pub fn pump(&self, budget: Budget) -> usize {
        self.driver.dispatch(budget.0)
    }

    /// With manual dispatch: the next packet or event, for a game whose state a closure cannot borrow.
    ///
    /// Handlers, observers, requests and listeners still get theirs on the way.
    pub fn poll(&self) -> Option<Event> {
        Some(match self.driver.poll()? {
            Polled::Packet(packet) => Event::Packet(packet),
            Polled::Event(internal::Event::Open) => Event::Open,
            Polled::Event(internal::Event::Reconnecting(attempt)) => Event::Reconnecting(*attempt),
            Polled::Event(internal::Event::Close(close)) => Event::Close(*close),
            Polled::Event(internal::Event::Pong(pong)) => Event::Pong(*pong),
        })
    }

    /// Lets what was sent so far leave, as one message if the format allows.
    pub fn flush(&self) {
        self.driver.flush();
    }

    /// The traffic so far, and the queues' depths now.
    pub fn stats(&self) -> Stats {
        self.driver.stats()
    }
}
