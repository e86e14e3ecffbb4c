use std::collections::VecDeque;
use std::sync::Arc;

use crate::QueueDepth;
use crate::batch::Batch;
use crate::client::Event;
use crate::config::PACKET_OVERHEAD;

/// Small batches that wait are joined up to this size, so that they take little more than they are charged for.
const JOINED_BYTES: usize = 32 << 10;

/// Whole packets and connection events, in order of arrival, until the game takes them.
#[derive(Debug, Default)]
pub(super) struct Inbox {
    entries: VecDeque<Entry>,
    depth: QueueDepth,
    events: usize,
    /// A batch that is done with, kept so that the next message needs no allocation.
    pub(super) spare: Option<Arc<Batch>>,
}

#[derive(Debug)]
enum Entry {
    Packets { batch: Arc<Batch>, next: usize },
    Event(Event),
}

impl Inbox {
    pub(super) fn depth(&self) -> QueueDepth {
        self.depth
    }

    /// Events count too, since a client that reconnects while nobody pumps adds them without end.
    pub(super) fn charge(&self) -> usize {
        self.depth.bytes + self.events * PACKET_OVERHEAD
    }

    pub(super) fn push_packets(&mut self, mut batch: Arc<Batch>) {
        if batch.is_empty() {
            return self.recycle(batch);
        }
        self.depth.bytes += charge(&batch, 0);
        self.depth.packets += batch.len();
        if let Some(Entry::Packets { batch: last, .. }) = self.entries.back_mut()
            && let Some(last) = Arc::get_mut(last)
        {
            let is_small = charge(last, 0) + charge(&batch, 0) <= JOINED_BYTES;
            if is_small && Arc::get_mut(&mut batch).is_some_and(|batch| last.append(batch)) {
                return self.recycle(batch);
            }
            last.shrink_to_fit();
        }
        self.entries.push_back(Entry::Packets { batch, next: 0 });
    }

    /// Whether the front batch is the one that came last.
    pub(super) fn is_front_newest(&self) -> bool {
        self.entries.len() == 1
    }

    pub(super) fn push_event(&mut self, event: Event) {
        self.events += 1;
        self.entries.push_back(Entry::Event(event));
    }

    /// Takes the event at the front, if that is what is there.
    pub(super) fn pop_event(&mut self) -> Option<Event> {
        let Entry::Event(_) = self.entries.front()? else { return None };
        let Entry::Event(event) = self.entries.pop_front()? else { return None };
        self.events -= 1;
        Some(event)
    }

    /// The batch at the front, if that is what is there, and the index of its first waiting packet.
    pub(super) fn front_packets(&self) -> Option<(&Arc<Batch>, usize)> {
        let Entry::Packets { batch, next } = self.entries.front()? else { return None };
        Some((batch, *next))
    }

    /// Removes the front batch's packets before `index`.
    pub(super) fn advance_to(&mut self, index: usize) {
        let Some(Entry::Packets { batch, next }) = self.entries.front_mut() else { return };
        self.depth.packets -= index - *next;
        self.depth.bytes -= charge(batch, *next) - charge(batch, index);
        *next = index;
        if index == batch.len()
            && let Some(Entry::Packets { batch, .. }) = self.entries.pop_front()
        {
            self.recycle(batch);
        }
    }

    pub(super) fn discard_packets(&mut self) {
        self.entries.retain(|entry| matches!(entry, Entry::Event(_)));
        self.depth = QueueDepth::default();
    }

    fn recycle(&mut self, batch: Arc<Batch>) {
        if batch.memory() <= 2 * JOINED_BYTES {
            self.spare = Some(batch);
        }
    }
}

/// What the packets from `first` on count for.
fn charge(batch: &Batch, first: usize) -> usize {
    let start = match first {
        _ if first == batch.len() => return 0,
        0 => 0,
        _ => batch.spans()[first - 1].end as usize,
    };
    batch.bytes().len() - start + (batch.len() - first) * PACKET_OVERHEAD
}
