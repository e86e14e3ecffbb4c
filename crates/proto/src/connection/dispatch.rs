//! A packet's way from the inbox to the game's functions.

use std::ops::Range;
use std::sync::Arc;

use super::{Connection, Ticket};
use crate::event::Event;
use crate::packet::{Batch, Span};
use crate::registry::{HandlerId, ReceiverId, Registry};
use crate::{Cmd, Packet, Result, error};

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
    /// The outcome of a request. Nothing follows until [`Connection::resume_dispatch`], which the driver calls
    /// once the code that awaits the reply has run.
    Reply(Ticket, Result<Packet>),
    /// A packet that no function wants.
    Unhandled(Packet),
    /// A change of the connection.
    Event(Event),
}

#[derive(Debug)]
pub(super) struct Dispatcher {
    registry: Registry,
    holds: usize,
    /// A reply was the last step.
    yielding: bool,
    /// A reply whose observers are being called.
    observed_reply: Option<(Ticket, Packet)>,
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
        Self {
            registry: Registry::new(),
            holds: 0,
            yielding: false,
            observed_reply: None,
            run: RunState::Discarded,
            spare_calls: Vec::new(),
        }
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

    /// `cmd` as received packets carry it, or an error if none ever could.
    pub fn routable(&self, cmd: Cmd) -> Result<Cmd> {
        let cmd = self.config.format.command(cmd);
        if !self.config.transforms && !self.config.format.can_receive(&cmd) {
            return Err(error!(OutOfRange, "no packet of this format can have command {cmd}").about(&cmd));
        }
        Ok(cmd)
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

    /// Removes a receiver with its handlers, and cancels the requests made through it.
    pub fn remove_receiver(&mut self, id: ReceiverId, name: &str) {
        self.change_registry(|registry| registry.remove_receiver(id, name));
        let cause = error!(Aborted, "its receiver was removed");
        self.abandon_requests(&|request| request.expects.owner == Some(id), &cause);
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
        self.dispatcher.holds > 0 || self.dispatcher.yielding
    }

    pub(super) fn discard_received(&mut self) {
        self.inbox.discard_packets();
        self.dispatcher.yielding = false;
        self.dispatcher.run = RunState::Discarded;
    }

    /// Ends the pause after a [`Step::Reply`].
    pub fn resume_dispatch(&mut self) {
        self.dispatcher.yielding = false;
    }

    /// What the game gets next. A hold stops packets; an event waits only behind them.
    pub fn poll_step(&mut self) -> Option<Step> {
        loop {
            if let Some(step) = self.settle_observed_reply() {
                return Some(step);
            }
            if self.dispatcher.yielding {
                return None;
            }
            if let Some(event) = self.inbox.pop_event() {
                return Some(Step::Event(event));
            }
            let (batch, first) = self.inbox.front_packets().filter(|_| !self.is_held())?;
            let batch = Arc::clone(batch);
            let mut calls = std::mem::take(&mut self.dispatcher.spare_calls);
            calls.clear();

            let registry = &self.dispatcher.registry;
            let next_reply = batch.replies.iter().find(|(index, _)| *index >= first);
            let mut is_reply = false;
            if let Some(&(_, ticket)) = next_reply.filter(|(index, _)| *index == first) {
                // A reply belongs to its request and to observers, but not to the command's handler.
                let Span { start, end, .. } = batch.spans()[first];
                push_all(&mut calls, &registry.observers(&batch.cmd(first)), [first as u32, start, end]);
                self.dispatcher.observed_reply = Some((ticket, Packet::new(&batch, first)));
                is_reply = true;
            } else {
                let end = next_reply.map_or(batch.len(), |(index, _)| *index);
                resolve_run(registry, &batch, first..end.min(first + MAX_RUN_PACKETS), &mut calls);
            }

            if !calls.is_empty() {
                self.dispatcher.run = RunState::Valid;
                let in_last_message = self.newest_is_last_message && self.inbox.is_front_newest();
                return Some(Step::Run(Run { batch, calls, in_last_message }));
            }
            self.inbox.advance_to(first + 1);
            if !is_reply {
                return Some(Step::Unhandled(Packet::new(&batch, first)));
            }
        }
    }

    fn settle_observed_reply(&mut self) -> Option<Step> {
        let (ticket, packet) = self.dispatcher.observed_reply.take()?;
        // The game may have given up on the request since the reply arrived.
        self.requests.all.remove(self.requests.position(ticket)?);
        self.dispatcher.yielding = true;
        let failure = self.config.format.failure(packet.cmd(), packet.body());
        Some(Step::Reply(ticket, failure.map_or(Ok(packet), Err)))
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

/// Resolves `packets`, up to one that no function wants.
#[inline(never)]
fn resolve_run(registry: &Registry, batch: &Batch, packets: Range<usize>, calls: &mut Vec<Call>) {
    let (first, spans) = (packets.start, &batch.spans()[packets]);
    let byte_limit = spans[0].end + MAX_RUN_BYTES;
    let has_words = batch.has_words();
    // Packets come in runs of one command, which one look-up serves.
    let mut last: (i64, &[HandlerId]) = (spans[0].key, registry.resolve(spans[0].key, batch.word(first)));
    for (index, &Span { key, start, end }) in (first..).zip(spans) {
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
    }
}

// Out of line, which keeps the loop above in registers.
#[inline(never)]
fn push_all(calls: &mut Vec<Call>, ids: &[HandlerId], [index, start, end]: [u32; 3]) {
    for id in ids {
        calls.push([*id, index, start, end]);
    }
}
