use std::collections::VecDeque;

use crate::config::{Millis, NEVER, PACKET_OVERHEAD};
use crate::connection::{Attempt, Ticket};
use crate::stats::QueueDepth;
use crate::{Cmd, PacketParts};

/// What a send says of a packet besides its parts.
#[derive(Clone, Debug, Default)]
pub struct Marks {
    /// A newer packet with the same key removes it while it waits.
    pub latest: Option<Cmd>,
    /// How long it may wait.
    pub ttl: Option<Millis>,
    /// It comes from this attempt's login hook, and passes the queue.
    pub link: Option<Attempt>,
}

#[derive(Debug)]
pub(crate) struct Queued {
    /// Unless a transform must see it first, its body is already the whole framed packet.
    pub(crate) packet: PacketParts,
    pub(crate) request: Option<Ticket>,
    pub(crate) latest: Option<Cmd>,
    pub(crate) expires: Millis,
    pub(crate) flushed: bool,
}

impl Queued {
    pub(crate) fn is_marked(&self) -> bool {
        self.latest.is_some() || self.expires < NEVER
    }

    fn charge(&self) -> usize {
        self.packet.body.len() + PACKET_OVERHEAD
    }
}

/// Accepted packets, in order, until the socket takes them.
#[derive(Debug, Default)]
pub(crate) struct Outbox {
    packets: VecDeque<Box<Queued>>,
    bytes: usize,
    marked: usize,
}

impl Outbox {
    pub(crate) fn depth(&self) -> QueueDepth {
        QueueDepth { packets: self.packets.len(), bytes: self.bytes }
    }

    /// An empty outbox takes any packet, so that no limit can shut out the largest one.
    pub(crate) fn has_room(&self, queued: &Queued, limit: usize) -> bool {
        self.packets.is_empty() || self.bytes + queued.charge() <= limit
    }

    pub(crate) fn push(&mut self, queued: Box<Queued>) {
        self.marked += usize::from(queued.is_marked());
        self.bytes += queued.charge();
        self.packets.push_back(queued);
    }

    /// Lets all that waits leave.
    pub(crate) fn flush(&mut self) {
        for queued in self.packets.iter_mut().rev().take_while(|queued| !queued.flushed) {
            queued.flushed = true;
        }
    }

    pub(crate) fn has_marked(&self) -> bool {
        self.marked > 0
    }

    pub(crate) fn has_flushed(&self) -> bool {
        self.packets.front().is_some_and(|queued| queued.flushed)
    }

    pub(crate) fn has_unflushed(&self) -> bool {
        self.packets.back().is_some_and(|queued| !queued.flushed)
    }

    pub(crate) fn pop(&mut self) -> Option<Box<Queued>> {
        let queued = self.packets.pop_front()?;
        self.marked -= usize::from(queued.is_marked());
        self.bytes -= queued.charge();
        Some(queued)
    }

    /// Returns how many it removed.
    pub(crate) fn remove(&mut self, chosen: &dyn Fn(&Queued) -> bool) -> usize {
        let count = self.packets.len();
        // Once round the ring, since `VecDeque::retain` would add to the download.
        for _ in 0..count {
            if let Some(kept) = self.pop().filter(|queued| !chosen(queued)) {
                self.push(kept);
            }
        }
        count - self.packets.len()
    }
}
