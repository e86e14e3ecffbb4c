use std::time::Duration;

use crate::config::Millis;

/// What a client has done since it was made, and what waits in its queues now.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Stats {
    /// What the sockets delivered.
    pub received: Traffic,
    /// What was handed to the sockets, heartbeats included.
    pub sent: Traffic,
    /// The packets that wait for the game.
    pub inbox: QueueDepth,
    /// The packets that wait for the socket.
    pub outbox: QueueDepth,
    /// How many times a lost connection opened again.
    pub reconnects: u64,
    /// How many packets never left: refused by `send`, replaced through `latest`, past their `ttl`, or unsent at
    /// the end.
    pub drops: u64,
    #[doc(hidden)]
    pub round_trip_millis: Option<Millis>,
}

impl Stats {
    /// The time from the last answered heartbeat to its answer, on this socket. It is right while that is
    /// shorter than the heartbeat's interval.
    pub fn round_trip(&self) -> Option<Duration> {
        self.round_trip_millis.map(|millis| Duration::from_secs_f64(millis / 1000.0))
    }
}

/// What went one way.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Traffic {
    /// The bytes of the messages.
    pub bytes: u64,
    /// The packets in them.
    pub packets: u64,
    /// The WebSocket messages.
    pub messages: u64,
}

impl Traffic {
    pub(crate) fn count_message(&mut self, bytes: usize) {
        self.messages += 1;
        self.bytes += bytes as u64;
    }
}

/// What waits in a queue.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct QueueDepth {
    /// The packets.
    pub packets: usize,
    /// What they count for against the queue's limit: their bytes, and 32 more for each.
    pub bytes: usize,
}
