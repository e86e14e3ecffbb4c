//! A packet's way from the inbox to the game's functions.

use std::ops::Range;
use std::sync::Arc;

use super::{Connection, Ticket};
use crate::event::Event;
use crate::packet::{Batch, Span};
use crate::registry::{HandlerId, Registry};
use crate::requests::Request;
use crate::{Dispatch, Packet, Result};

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
    /// A packet that needs no function: a heartbeat's answer, or a reply, whose own step follows.
    Skip,
    /// For the tap: the packet that the next step dispatches, and the first function that it goes to, if any.
    Tap(Packet, Option<HandlerId>),
    /// A change of the connection.
    Event(Event),
}

#[derive(Debug)]
pub(super) struct Dispatcher {
    pub(super) registry: Registry,
    holds: usize,
    /// A reply was the last step.
    yielding: bool,
    /// A reply whose observers are being called.
    observed_reply: Option<Ticket>,
    page_is_hidden: bool,
    is_tapped: bool,
    /// What `count` was when the tap last saw a packet.
    tapped_at: Option<usize>,
    /// How many packets the game has had; it wraps round.
    count: usize,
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
            page_is_hidden: false,
            is_tapped: false,
            tapped_at: None,
            count: 0,
            run: RunState::Discarded,
            spare_calls: Vec::new(),
        }
    }

    pub(super) fn interrupt(&mut self) {
        self.run = self.run.max(RunState::Stale);
    }
}

impl Connection {
    /// Keeps packets in the inbox, from the next one until each hold is released.
    pub fn hold(&mut self) {
        self.dispatcher.interrupt();
        self.dispatcher.holds += 1;
    }

    /// Undoes one [`hold`](Self::hold).
    pub fn release(&mut self) {
        self.dispatcher.holds = self.dispatcher.holds.saturating_sub(1);
    }

    /// Starts or stops the [`Step::Tap`] before each packet.
    pub fn set_tapped(&mut self, is_tapped: bool) {
        self.dispatcher.interrupt();
        self.dispatcher.is_tapped = is_tapped;
    }

    /// Tells whether the page is hidden.
    pub fn set_page_hidden(&mut self, hidden: bool) {
        self.dispatcher.page_is_hidden = hidden;
    }

    /// Whether the driver takes steps as they come, in place of waiting for the game to pump.
    pub fn dispatches_by_itself(&self) -> bool {
        let dispatch = self.config.dispatch;
        dispatch == Dispatch::Immediate || (dispatch == Dispatch::ManualWhileVisible && self.dispatcher.page_is_hidden)
    }

    /// How many packets the game has had. It wraps round, so only a difference means anything.
    pub fn dispatched(&self) -> usize {
        self.dispatcher.count
    }

    /// Whether a packet that arrives now waits for nothing that the game does.
    pub(super) fn is_flowing(&self) -> bool {
        self.dispatches_by_itself() && self.dispatcher.holds == 0
    }

    pub(super) fn discard_received(&mut self) {
        self.inbox.discard_packets();
        self.dispatcher.tapped_at = None;
        self.dispatcher.yielding = false;
        self.dispatcher.run = RunState::Discarded;
    }

    /// Ends the pause after a [`Step::Reply`].
    pub fn resume_dispatch(&mut self) {
        self.dispatcher.yielding = false;
    }

    /// What the game gets next, with at most `max_packets` packets. A hold stops packets; an event waits only
    /// behind them.
    pub fn poll_step(&mut self, max_packets: usize) -> Option<Step> {
        let (observed, is_flowing) = (self.dispatcher.observed_reply.take(), self.is_flowing());
        // The login hook would wait for ever for a game that pumps, or releases, only once it is open.
        let is_stuck = |request: &Request| !is_flowing && request.expects.link.is_some() && request.reply.is_some();
        // The game may have given up on an observed reply's request meanwhile.
        if let Some(request) = self.requests.take(&|request| Some(request.ticket) == observed || is_stuck(request)) {
            self.dispatcher.observed_reply = observed.filter(|ticket| *ticket != request.ticket);
            self.dispatcher.yielding = true;
            let reply = request.reply?;
            let failure = self.config.format.failure(reply.cmd(), reply.body());
            return Some(Step::Reply(request.ticket, failure.map_or(Ok(reply), Err)));
        }
        if max_packets == 0 || self.destroyed {
            return None;
        }
        if !self.dispatcher.yielding
            && let Some(event) = self.inbox.pop_event()
        {
            return Some(Step::Event(event));
        }
        let (batch, first) = self.inbox.front_packets().filter(|_| self.dispatcher.holds == 0)?;
        let batch = Arc::clone(batch);
        let mut calls = std::mem::take(&mut self.dispatcher.spare_calls);

        let registry = &self.dispatcher.registry;
        let next_reply = batch.replies.iter().find(|(index, _)| *index >= first);
        let reply = next_reply.filter(|(index, _)| *index == first).map(|(_, ticket)| *ticket);
        if reply.is_some() {
            // A reply belongs to its request and to observers, but not to the command's handler.
            let Span { start, end, .. } = batch.spans()[first];
            put_all(&mut calls, 0, &registry.observers(&batch.cmd(first)), [first as u32, start, end]);
        } else {
            let end = next_reply.map_or(batch.len(), |(index, _)| *index);
            let most = if self.dispatcher.is_tapped { 1 } else { MAX_RUN_PACKETS };
            resolve_run(registry, &batch, first..end.min(first + max_packets.min(most)), &mut calls);
        }
        // One pump settles a row of replies, which run none of the game's code; else each would take a frame.
        if self.dispatcher.yielding && (reply.is_none() || !calls.is_empty() || self.dispatches_by_itself()) {
            return None;
        }

        let count = Some(self.dispatcher.count);
        if self.dispatcher.is_tapped && std::mem::replace(&mut self.dispatcher.tapped_at, count) != count {
            return Some(Step::Tap(Packet::new(&batch, first), calls.first().map(|[id, ..]| *id)));
        }

        self.dispatcher.observed_reply = reply;
        if !calls.is_empty() {
            self.dispatcher.run = RunState::Valid;
            let in_last_message = self.newest_is_last_message && self.inbox.is_front_newest();
            return Some(Step::Run(Run { batch, calls, in_last_message }));
        }
        self.inbox.advance_to(first + 1);
        self.dispatcher.count = self.dispatcher.count.wrapping_add(1);
        let packet = Packet::new(&batch, first);
        let is_expected = reply.is_some() || self.pulse_reply.as_ref() == Some(packet.cmd());
        Some(if is_expected { Step::Skip } else { Step::Unhandled(packet) })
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
        self.dispatcher.count = self.dispatcher.count.wrapping_add(last + 1 - run.calls[0][1] as usize);
        self.dispatcher.spare_calls = run.calls;
    }
}

/// Replaces `calls` with those of `packets`, up to one that no function wants.
///
/// The npm package is compiled for size, which inlines nothing, so the loop makes no call for a packet with one
/// function whose command it has just met.
#[inline(never)]
fn resolve_run(registry: &Registry, batch: &Batch, packets: Range<usize>, calls: &mut Vec<Call>) {
    const RECENT: usize = 16;
    let (spans, has_words) = (&batch.spans()[..packets.end], batch.has_words());
    let (mut index, mut count) = (packets.start, 0);
    let byte_limit = spans[index].end + MAX_RUN_BYTES;
    // An id of 0 stands for none; a function that has it is only looked up each time.
    let mut recent: [(i64, HandlerId); RECENT] = [(0, 0); RECENT];
    calls.resize(packets.len(), [0; 4]);
    let mut room = &mut calls[..];
    while index < spans.len() && spans[index].end <= byte_limit {
        let Span { key, start, end } = spans[index];
        let known = &mut recent[key as usize % RECENT];
        if known.0 != key || known.1 == 0 || has_words {
            match registry.resolve(key, batch.word(index)) {
                [] => break,
                &[id] => *known = (key, id),
                ids => {
                    put_all(calls, count, ids, [index as u32, start, end]);
                    (index, count) = (index + 1, calls.len());
                    calls.resize(count + spans.len() - index, [0; 4]);
                    room = calls;
                    continue;
                }
            }
        }
        room[count] = [known.1, index as u32, start, end];
        (index, count) = (index + 1, count + 1);
    }
    calls.truncate(count);
}

/// Keeps the first `count` calls, and adds one for each of `ids`.
fn put_all(calls: &mut Vec<Call>, count: usize, ids: &[HandlerId], [index, start, end]: [u32; 3]) {
    calls.truncate(count);
    for id in ids {
        calls.push([*id, index, start, end]);
    }
}
