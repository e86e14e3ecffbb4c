//! A room's named timers.

use std::{collections::BTreeMap, time::Duration};

use tickwire_proto::{Error, ErrorCode};

const MAX_TIMERS: usize = 100_000;

/// When a timer is due, and how many were started before it, which breaks ties.
type Slot = (Duration, u64);

pub(crate) struct Timers<M> {
    queue: BTreeMap<Slot, (String, M)>,
    slots: BTreeMap<String, Slot>,
    started: u64,
}

impl<M> Timers<M> {
    pub(crate) fn new() -> Self {
        Self { queue: BTreeMap::new(), slots: BTreeMap::new(), started: 0 }
    }

    pub(crate) fn start(&mut self, name: &str, due: Duration, message: M) -> Result<(), Error> {
        self.cancel(name);
        if self.slots.len() == MAX_TIMERS {
            return Err(Error::new(ErrorCode::QueueFull, format!("the room has its limit of {MAX_TIMERS} timers")));
        }
        self.insert((due, self.started), name.to_owned(), message);
        self.started += 1;
        Ok(())
    }

    pub(crate) fn cancel(&mut self, name: &str) {
        if let Some(slot) = self.slots.remove(name) {
            self.queue.remove(&slot);
        }
    }

    pub(crate) fn due(&self, name: &str) -> Option<Duration> {
        self.slots.get(name).map(|&(due, _)| due)
    }

    pub(crate) fn deadline(&self) -> Option<Duration> {
        self.queue.keys().next().map(|&(due, _)| due)
    }

    pub(crate) fn pop_due(&mut self, now: Duration) -> Option<M> {
        let (name, message) = self.queue.first_entry().filter(|first| first.key().0 <= now)?.remove();
        self.slots.remove(&name);
        Some(message)
    }

    /// Keeps the time left on each timer across a pause.
    pub(crate) fn postpone(&mut self, pause: Duration) {
        for ((due, order), (name, message)) in std::mem::take(&mut self.queue) {
            self.insert((due.saturating_add(pause), order), name, message);
        }
    }

    fn insert(&mut self, slot: Slot, name: String, message: M) {
        self.slots.insert(name.clone(), slot);
        self.queue.insert(slot, (name, message));
    }
}
