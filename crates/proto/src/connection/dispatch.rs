//! A packet's way from the inbox to the game's functions.

use std::sync::Arc;

use super::Connection;
use crate::event::Event;
use crate::packet::{Batch, Span};
use crate::registry::{HandlerId, ReceiverId, Registry};
use crate::{Cmd, Packet, Result};

// Both bound the work that is thrown away when a handler makes its run stale.
const MAX_RUN_PACKETS: usize = 256;
const MAX_RUN_BYTES: u32 = 16 << 10;

/// One function to call with one packet: `[handler id, packet index, body start, body end]`.
///
/// Plain numbers, so that JavaScript can read a whole run as one typed array.
pub type Call = [u32; 4];

/// Consecutive packets, resolved ahead to the functions that get them.
#[derive(Debug)]
pub struct Run {
    /// The packets that the calls refer to.
    pub batch: Arc<Batch>,
    /// At least one call, in order.
    pub calls: Vec<Call>,
    /// Whether the calls' positions also hold in the last message, so that its buffer can be read in place.
    pub in_last_message: bool,
}

/// What the game gets next.
#[derive(Debug)]
pub enum Step {
    /// Make these calls, stopping between packets once [`Connection::is_run_stale`]; then
    /// [`Connection::finish_run`].
    Run(Run),
    /// A packet that no function wants.
    Unhandled(Packet),
    /// A change of the connection.
    Event(Event),
}

#[derive(Debug)]
pub(super) struct Dispatcher {
    registry: Registry,
    holds: usize,
    run: RunState,
    /// The last run's buffer, kept to save an allocation for each message.
    spare_calls: Vec<Call>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum RunState {
    Valid,
    /// The remaining packets must be resolved again.
    Stale,
    /// The packets are no longer in the inbox.
    Discarded,
}

impl Dispatcher {
    pub(super) fn new() -> Self {
        Self { registry: Registry::new(), holds: 0, run: RunState::Discarded, spare_calls: Vec::new() }
    }

    fn interrupt(&mut self) {
        self.run = self.run.max(RunState::Stale);
    }
}

impl Connection {
    /// The registry, to change. A change holds from the next packet.
    pub fn registry(&mut self) -> &mut Registry {
        self.dispatcher.interrupt();
        &mut self.dispatcher.registry
    }

    /// Makes a change whose error is only a warning.
    pub fn change_registry<T>(&mut self, change: impl FnOnce(&mut Registry) -> Result<T>) -> Option<T> {
        change(self.registry()).map_err(|warning| self.warn(warning)).ok()
    }

    /// Adds a receiver and all its handlers in one step.
    pub fn add_receiver(&mut self, id: ReceiverId, name: &str, handlers: Vec<(Cmd, HandlerId)>) {
        if self.change_registry(|registry| registry.add_receiver(id, name)).is_some() {
            for (cmd, handler) in handlers {
                self.change_registry(|registry| registry.handle(cmd, handler, Some(id)));
            }
        }
    }

    /// Keeps packets in the inbox, from the next one until each hold is released.
    pub fn hold(&mut self) {
        self.dispatcher.interrupt();
        self.dispatcher.holds += 1;
    }

    /// Undoes one [`hold`](Self::hold).
    pub fn release(&mut self) {
        self.dispatcher.holds = self.dispatcher.holds.saturating_sub(1);
    }

    pub(super) fn is_held(&self) -> bool {
        self.dispatcher.holds > 0
    }

    pub(super) fn discard_received(&mut self) {
        self.inbox.discard_packets();
        self.dispatcher.run = RunState::Discarded;
    }

    /// What the game gets next. A hold stops packets; an event waits only behind them.
    pub fn poll_step(&mut self) -> Option<Step> {
        if let Some(event) = self.inbox.pop_event() {
            return Some(Step::Event(event));
        }
        if self.is_held() {
            return None;
        }
        let (batch, first) = self.inbox.front_packets()?;
        let mut calls = std::mem::take(&mut self.dispatcher.spare_calls);
        calls.clear();
        resolve_run(&self.dispatcher.registry, batch, first, &mut calls);
        if calls.is_empty() {
            let packet = Packet::new(batch, first);
            self.inbox.advance_to(first + 1);
            return Some(Step::Unhandled(packet));
        }
        self.dispatcher.run = RunState::Valid;
        let in_last_message = self.newest_is_last_message && self.inbox.is_front_newest();
        Some(Step::Run(Run { batch: Arc::clone(batch), calls, in_last_message }))
    }

    /// Whether the game has changed something that the current run was resolved with.
    pub fn is_run_stale(&self) -> bool {
        self.dispatcher.run != RunState::Valid
    }

    /// Ends a run whose calls were made up to and including those of the packet at `last`.
    pub fn finish_run(&mut self, run: Run, last: usize) {
        if std::mem::replace(&mut self.dispatcher.run, RunState::Discarded) != RunState::Discarded {
            self.inbox.advance_to(last + 1);
        }
        self.dispatcher.spare_calls = run.calls;
    }
}

/// Resolves the packets from `first`, up to one that no function wants.
#[inline(never)]
fn resolve_run(registry: &Registry, batch: &Batch, first: usize, calls: &mut Vec<Call>) {
    let spans = &batch.spans()[first..batch.len().min(first + MAX_RUN_PACKETS)];
    let byte_limit = spans[0].end + MAX_RUN_BYTES;
    let has_words = batch.has_words();
    let mut index = first;
    // Packets come in runs of one command, which one look-up serves.
    let mut last: (i64, &[HandlerId]) = (spans[0].key, registry.resolve(spans[0].key, batch.word(first)));
    for &Span { key, start, end } in spans {
        if has_words {
            last = (key, registry.resolve(key, batch.word(index)));
        } else if key != last.0 {
            last = (key, registry.resolve(key, None));
        }
        match last.1 {
            _ if end > byte_limit => break,
            [] => break,
            &[id] => calls.push([id, index as u32, start, end]),
            ids => push_all(calls, ids, [index as u32, start, end]),
        }
        index += 1;
    }
}

// Out of line, which keeps the loop above in registers.
#[inline(never)]
fn push_all(calls: &mut Vec<Call>, ids: &[HandlerId], [index, start, end]: [u32; 3]) {
    for id in ids {
        calls.push([*id, index, start, end]);
    }
}
