use std::collections::VecDeque;
use std::sync::Arc;

use crate::config::PACKET_OVERHEAD;
use crate::event::Event;
use crate::packet::Batch;
use crate::stats::QueueDepth;

/// Whole packets and connection events, in order of arrival, until the game takes them.
#[derive(Debug, Default)]
pub(crate) struct Inbox {
    entries: VecDeque<Entry>,
    depth: QueueDepth,
    events: usize,
}

#[derive(Debug)]
enum Entry {
    Packets { batch: Arc<Batch>, next: usize },
    Event(Event),
}

impl Inbox {
    pub(crate) fn depth(&self) -> QueueDepth {
        self.depth
    }

    /// Events count too, since a client that reconnects while nobody pumps adds them without end.
    pub(crate) fn is_over(&self, limit: usize) -> bool {
        self.depth.bytes + self.events * PACKET_OVERHEAD > limit
    }

    pub(crate) fn push_packets(&mut self, batch: Arc<Batch>) {
        if !batch.is_empty() {
            self.depth.bytes += charge(&batch);
            self.depth.packets += batch.len();
            self.entries.push_back(Entry::Packets { batch, next: 0 });
        }
    }

    /// Whether the front batch is the one that came last.
    pub(crate) fn is_front_newest(&self) -> bool {
        self.entries.len() == 1
    }

    pub(crate) fn push_event(&mut self, event: Event) {
        self.events += 1;
        self.entries.push_back(Entry::Event(event));
    }

    /// Takes the event at the front, if that is what is there.
    pub(crate) fn pop_event(&mut self) -> Option<Event> {
        let Entry::Event(_) = self.entries.front()? else { return None };
        let Entry::Event(event) = self.entries.pop_front()? else { return None };
        self.events -= 1;
        Some(event)
    }

    /// The batch at the front, if that is what is there, and the index of its first waiting packet.
    pub(crate) fn front_packets(&self) -> Option<(&Arc<Batch>, usize)> {
        let Entry::Packets { batch, next } = self.entries.front()? else { return None };
        Some((batch, *next))
    }

    /// Removes the front batch's packets before `index`.
    pub(crate) fn advance_to(&mut self, index: usize) {
        let Some(Entry::Packets { batch, next }) = self.entries.front_mut() else { return };
        self.depth.packets -= index - *next;
        *next = index;
        if index == batch.len() {
            self.depth.bytes -= charge(batch);
            self.entries.pop_front();
        }
    }

    pub(crate) fn discard_packets(&mut self) {
        self.events = 0;
        for _ in 0..self.entries.len() {
            if let Some(Entry::Event(event)) = self.entries.pop_front() {
                self.push_event(event);
            }
        }
        self.depth = QueueDepth::default();
    }
}

fn charge(batch: &Batch) -> usize {
    batch.bytes().len() + batch.len() * PACKET_OVERHEAD
}
