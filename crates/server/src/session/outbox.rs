//! The bounded queue of what a backend has sent and one player's socket has yet to take.

use std::collections::VecDeque;

use bytes::Bytes;
use parking_lot::Mutex;
use tickwire_proto::{Error, ErrorCode};
use tokio::sync::Notify;
use tokio_util::sync::CancellationToken;

use crate::session::{Ending, charge};

/// Bytes up to which waiting packets are gathered into one message.
pub(crate) const GATHER_BYTES: usize = 64 << 10;

/// A room pushes without ever waiting, and the gateway waits its turn. The link takes as fast as its
/// socket allows.
pub(crate) struct Outbox {
    limit: usize,
    state: Mutex<State>,
    changed: Notify,
    taken: Notify,
    closed: CancellationToken,
}

#[derive(Default)]
struct State {
    packets: VecDeque<Bytes>,
    charged: usize,
    /// All that is queued was deferred, and nothing has released it yet.
    is_deferred: bool,
    ending: Option<Ending>,
}

/// What the link writes next.
#[derive(Debug)]
pub(crate) enum Next {
    Message(Bytes),
    Close(Ending),
}

impl Outbox {
    /// An empty queue for up to `limit` bytes.
    pub(crate) fn new(limit: usize) -> Self {
        Self {
            limit,
            state: Mutex::default(),
            changed: Notify::new(),
            taken: Notify::new(),
            closed: CancellationToken::new(),
        }
    }

    /// Queues a packet, and releases those before it. A full queue fails with `TOO_SLOW` and is emptied,
    /// so that the close need not wait behind it. An empty one takes a packet of any size.
    pub(crate) fn push(&self, packet: Bytes) -> Result<(), Error> {
        self.enqueue(packet, false)
    }

    /// Queues a packet that waits for a [`release`](Self::release), unless enough waits to fill a write.
    pub(crate) fn defer(&self, packet: Bytes) -> Result<(), Error> {
        self.enqueue(packet, true)
    }

    /// Lets the deferred packets go.
    pub(crate) fn release(&self) {
        if std::mem::take(&mut self.state.lock().is_deferred) {
            self.changed.notify_one();
        }
    }

    fn enqueue(&self, packet: Bytes, may_wait: bool) -> Result<(), Error> {
        let mut state = self.state.lock();
        let charged = state.charged + charge(&packet);
        if !state.packets.is_empty() && charged > self.limit {
            *state = State { ending: state.ending.take(), ..State::default() };
            let message = format!("more than {} bytes were waiting to be read", self.limit);
            return Err(Error::new(ErrorCode::TooSlow, message));
        }
        // Half the limit, so that waiting never makes a player too slow.
        let is_small = charged < GATHER_BYTES.min(self.limit / 2);
        let is_deferred = may_wait && is_small && (state.is_deferred || state.packets.is_empty());
        (state.charged, state.is_deferred) = (charged, is_deferred);
        state.packets.push_back(packet);
        drop(state);
        if !is_deferred {
            self.changed.notify_one();
        }
        Ok(())
    }

    /// Waits until nothing is queued, for a backend that can be slowed down.
    pub(crate) async fn emptied(&self) {
        while !self.state.lock().packets.is_empty() {
            self.taken.notified().await;
        }
    }

    /// What the queued packets are charged for.
    pub(crate) fn charged(&self) -> usize {
        self.state.lock().charged
    }

    /// How the backend ended, if it has.
    pub(crate) fn ending(&self) -> Option<Ending> {
        self.state.lock().ending.clone()
    }

    /// Ends the connection after the packets already queued. The first ending stands.
    pub(crate) fn close(&self, ending: Ending) {
        self.state.lock().ending.get_or_insert(ending);
        self.changed.notify_one();
        self.closed.cancel();
    }

    /// Completes once [`close`](Self::close) was called, whether or not packets are left.
    pub(crate) async fn closed(&self) {
        self.closed.cancelled().await;
    }

    /// Waits for what [`try_next`](Self::try_next) gives. Cancel safe.
    pub(crate) async fn next(&self, gather: usize) -> Next {
        loop {
            if let Some(next) = self.try_next(gather) {
                return next;
            }
            self.changed.notified().await;
        }
    }

    /// The next packet, joined by as many after it as fit in `gather` bytes.
    pub(crate) fn try_next(&self, gather: usize) -> Option<Next> {
        let next = self.state.lock().take(gather)?;
        self.taken.notify_one();
        Some(next)
    }
}

impl State {
    fn take(&mut self, gather: usize) -> Option<Next> {
        if self.is_deferred && self.ending.is_none() {
            return None;
        }
        let Some(first) = self.pop(usize::MAX) else {
            return self.ending.clone().map(Next::Close);
        };
        // A lone packet keeps sharing its bytes with the other receivers of a broadcast.
        let Some(second) = self.pop(gather.saturating_sub(first.len())) else {
            return Some(Next::Message(first));
        };
        let mut message = Vec::with_capacity(gather.min(first.len() + second.len() + self.charged));
        message.extend_from_slice(&first);
        message.extend_from_slice(&second);
        while let Some(packet) = self.pop(gather - message.len()) {
            message.extend_from_slice(&packet);
        }
        Some(Next::Message(message.into()))
    }

    /// Removes the oldest packet if it is shorter than `space`.
    fn pop(&mut self, space: usize) -> Option<Bytes> {
        if self.packets.front()?.len() >= space {
            return None;
        }
        let packet = self.packets.pop_front()?;
        self.charged -= charge(&packet);
        Some(packet)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn messages(packets: &[&'static str], gather: usize) -> Vec<Bytes> {
        let outbox = Outbox::new(1000);
        for &packet in packets {
            outbox.push(packet.into()).unwrap();
        }
        let mut state = outbox.state.lock();
        let mut messages = Vec::new();
        while let Some(Next::Message(message)) = state.take(gather) {
            messages.push(message);
        }
        assert_eq!(state.charged, 0);
        messages
    }

    #[test]
    fn gathers_whole_packets_in_order() {
        let gathered = messages(&["a", "bb", "c", "oversized", "d"], 5);
        assert_eq!(gathered, ["abbc", "oversized", "d"]);
    }

    #[test]
    fn without_gathering_even_an_empty_packet_is_its_own_message() {
        assert_eq!(messages(&["a", "", "b"], 0), ["a", "", "b"]);
    }

    #[test]
    fn deferring_never_fills_the_queue() {
        for (limit, most) in [(1000, 500), (16 << 20, GATHER_BYTES)] {
            let outbox = Outbox::new(limit);
            while outbox.state.lock().is_deferred || outbox.charged() == 0 {
                assert!(outbox.charged() < most && outbox.try_next(0).is_none());
                outbox.defer("packet".into()).unwrap();
            }
            assert!(outbox.charged() >= most && outbox.try_next(0).is_some());
        }
    }

    #[test]
    fn empty_packets_count_towards_the_limit() {
        let outbox = Outbox::new(1000);
        let refusal = (0..1000).find_map(|_| outbox.push(Bytes::new()).err());
        assert_eq!(refusal.unwrap().code(), ErrorCode::TooSlow);
    }
}
