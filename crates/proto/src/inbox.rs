use std::collections::VecDeque;
use std::sync::Arc;

use crate::config::PACKET_OVERHEAD;
use crate::event::Event;
use crate::packet::Batch;

/// Whole packets and connection events, in order of arrival, until the game takes them.
#[derive(Debug, Default)]
pub(crate) struct Inbox {
    entries: VecDeque<Entry>,
    bytes: usize,
}

#[derive(Debug)]
enum Entry {
    Packets { batch: Arc<Batch>, next: usize },
    Event(Event),
}

impl Inbox {
    /// The memory that waiting packets are charged for.
    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(crate) fn push_packets(&mut self, batch: Batch) {
        if !batch.is_empty() {
            self.bytes += charge(&batch);
            self.entries.push_back(Entry::Packets { batch: Arc::new(batch), next: 0 });
        }
    }

    /// Whether the front batch is the one that came last.
    pub(crate) fn is_front_newest(&self) -> bool {
        self.entries.len() == 1
    }

    pub(crate) fn push_event(&mut self, event: Event) {
        self.entries.push_back(Entry::Event(event));
    }

    /// Takes the event at the front, if that is what is there.
    pub(crate) fn pop_event(&mut self) -> Option<Event> {
        let Entry::Event(_) = self.entries.front()? else { return None };
        let Entry::Event(event) = self.entries.pop_front()? else { return None };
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
        *next = index;
        if index == batch.len() {
            self.bytes -= charge(batch);
            self.entries.pop_front();
        }
    }

    pub(crate) fn discard_packets(&mut self) {
        for _ in 0..self.entries.len() {
            if let Some(Entry::Event(event)) = self.entries.pop_front() {
                self.push_event(event);
            }
        }
        self.bytes = 0;
    }
}

fn charge(batch: &Batch) -> usize {
    batch.bytes().len() + batch.len() * PACKET_OVERHEAD
}
