//! Accepted packets, in order, until the socket takes them.

use std::collections::VecDeque;
use std::ops::Range;

use super::{Attempt, QueueDepth, Ticket};
use crate::config::{Millis, NEVER, PACKET_OVERHEAD};
use crate::parts::PacketRef;
use crate::{Cmd, Format, Frames, PacketParts, Result};

/// How much room an outbox keeps beyond what its packets need.
const SLACK_BYTES: usize = 32 << 10;

/// What a send says of a packet besides its parts.
#[derive(Clone, Debug, Default)]
pub struct Marks {
    /// A newer packet with the same key takes its place while it waits.
    pub latest: Option<Cmd>,
    /// How long it may wait.
    pub ttl: Option<Millis>,
    /// It comes from the link of the session that this attempt began, and passes the queue.
    pub link: Option<Attempt>,
}

#[derive(Debug)]
pub(crate) enum Payload {
    /// Where the framed packet lies in its outbox.
    Framed(Range<usize>, Frames),
    /// A packet that a transform must see first.
    Parts(Box<PacketParts>),
}

#[derive(Debug)]
pub(crate) struct Queued {
    pub(crate) payload: Payload,
    pub(crate) request: Option<Ticket>,
    pub(crate) expires: Millis,
    /// Whether the game expects that it may never leave.
    pub(crate) is_marked: bool,
    /// Rises along the queue.
    place: u64,
}

impl Queued {
    pub(crate) fn new(payload: Payload) -> Self {
        Self { payload, request: None, expires: NEVER, is_marked: false, place: 0 }
    }

    pub(crate) fn mark(&mut self, has_key: bool, expires: Millis) {
        (self.is_marked, self.expires) = (has_key || expires < NEVER, expires);
    }

    fn charge(&self) -> usize {
        PACKET_OVERHEAD
            + match &self.payload {
                Payload::Framed(range, _) => range.len(),
                Payload::Parts(parts) => parts.body.len(),
            }
    }
}

#[derive(Debug, Default)]
pub(crate) struct Outbox {
    packets: VecDeque<Queued>,
    /// The framed packets, among the remains of those that are gone.
    bytes: Vec<u8>,
    charged: usize,
    next_place: u64,
    /// The packets before this place may leave.
    flushed: u64,
    /// The place of the last packet with each `latest` key, in the order of the keys. It may be gone.
    latest: Vec<(Cmd, u64)>,
}

impl Outbox {
    pub(crate) fn depth(&self) -> QueueDepth {
        QueueDepth { packets: self.packets.len(), bytes: self.charged }
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.packets.is_empty()
    }

    /// Frames a packet in place. It must be pushed or forgotten before the next.
    pub(crate) fn frame(&mut self, format: &Format, packet: PacketRef<'_>) -> Result<Payload> {
        self.tidy();
        let start = self.bytes.len();
        format.encode(packet, &mut self.bytes).map(|frames| Payload::Framed(start..self.bytes.len(), frames))
    }

    pub(crate) fn bytes(&self, range: Range<usize>) -> &[u8] {
        &self.bytes[range]
    }

    /// An empty outbox takes any packet, so that no limit can shut out the largest one.
    pub(crate) fn has_room(&self, queued: &Queued, key: Option<&Cmd>, limit: usize) -> bool {
        let is_within = |freed| self.charged == freed || self.charged - freed + queued.charge() <= limit;
        is_within(0) || key.and_then(|key| self.waiting(key)).is_some_and(|at| is_within(self.packets[at].charge()))
    }

    /// Adds a packet at the end, or in the place of one that waits with the same key. Returns whether it did that.
    pub(crate) fn push(&mut self, mut queued: Queued, key: Option<Cmd>) -> bool {
        self.charged += queued.charge();
        if let Some(key) = key {
            if let Some(at) = self.waiting(&key) {
                queued.place = self.packets[at].place;
                self.charged -= std::mem::replace(&mut self.packets[at], queued).charge();
                return true;
            }
            self.note_key(key);
        }
        queued.place = self.next_place;
        self.next_place += 1;
        self.packets.push_back(queued);
        false
    }

    /// Lets all that waits leave.
    pub(crate) fn flush(&mut self) {
        self.flushed = self.next_place;
    }

    pub(crate) fn has_flushed(&self) -> bool {
        self.packets.front().is_some_and(|queued| queued.place < self.flushed)
    }

    pub(crate) fn has_unflushed(&self) -> bool {
        self.flushed < self.next_place && self.packets.back().is_some_and(|queued| queued.place >= self.flushed)
    }

    /// Its bytes stay until the next [`tidy`](Self::tidy).
    pub(crate) fn pop(&mut self) -> Option<Queued> {
        self.packets.pop_front().inspect(|queued| self.charged -= queued.charge())
    }

    /// Returns how many it removed.
    pub(crate) fn remove(&mut self, chosen: &dyn Fn(&Queued) -> bool) -> usize {
        let count = self.packets.len();
        self.packets.retain(|queued| !chosen(queued));
        self.charged = self.packets.iter().map(Queued::charge).sum();
        count - self.packets.len()
    }

    /// Lets go of the bytes of packets that are gone, once those are the most.
    pub(crate) fn tidy(&mut self) {
        if self.packets.is_empty() && self.bytes.capacity() <= SLACK_BYTES {
            self.bytes.clear();
        } else if self.packets.is_empty() || self.bytes.len() > 2 * self.charged + SLACK_BYTES {
            let old = std::mem::take(&mut self.bytes);
            for queued in &mut self.packets {
                if let Payload::Framed(range, _) = &mut queued.payload {
                    self.bytes.extend_from_slice(&old[range.clone()]);
                    *range = self.bytes.len() - range.len()..self.bytes.len();
                }
            }
        }
    }

    fn find_key(&self, key: &Cmd) -> Result<usize, usize> {
        self.latest.binary_search_by(|(known, _)| known.key.cmp(&key.key).then_with(|| known.word.cmp(&key.word)))
    }

    /// The index of the packet that waits with this key.
    fn waiting(&self, key: &Cmd) -> Option<usize> {
        let (_, place) = self.latest[self.find_key(key).ok()?];
        self.packets.binary_search_by_key(&place, |queued| queued.place).ok()
    }

    /// Gives `key` to the packet that is pushed next.
    fn note_key(&mut self, key: Cmd) {
        const FEW_KEYS: usize = 256;
        if self.latest.len() > 2 * self.packets.len() + FEW_KEYS {
            let first = self.packets.front().map_or(self.next_place, |queued| queued.place);
            self.latest.retain(|(_, place)| *place >= first);
        }
        match self.find_key(&key) {
            Ok(at) => self.latest[at].1 = self.next_place,
            Err(at) => self.latest.insert(at, (key, self.next_place)),
        }
    }
}
