//! What the game gets next.

use std::ops::Range;
use std::sync::Arc;

use super::registry::{HandlerId, Registry};
use super::{Router, RunState};
use crate::Packet;
use crate::batch::{Batch, Span};
use crate::client::{Event, Ticket};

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

#[derive(Debug)]
pub(crate) enum Step {
    /// Make these calls, stopping between packets once [`Router::is_run_stale`]; then [`Router::finish_run`].
    Run(Run),
    /// A packet that no function wants.
    Unhandled(Packet),
    /// A reply that nothing observes.
    Skip,
    /// For the tap: the packet that the next step dispatches, and the first function that it goes to, if any.
    Tap(Packet, Option<HandlerId>),
    Event(Event),
}

impl Router {
    /// How many packets the game has had. It wraps round, so only a difference means anything.
    pub(crate) fn dispatched(&self) -> usize {
        self.dispatched
    }

    /// The request whose reply the last step passed.
    pub(crate) fn take_due_reply(&mut self) -> Option<Ticket> {
        self.due_reply.take()
    }

    /// Pauses after a reply, until the code that awaits it has run.
    pub(crate) fn set_paused(&mut self, is_paused: bool) {
        self.is_paused = is_paused;
    }

    /// The next step, with at most `max_packets` packets. A hold stops packets; an event waits only behind them.
    pub(crate) fn poll_step(&mut self, max_packets: usize) -> Option<Step> {
        let Some((batch, first)) = self.inbox.front_packets() else {
            return if self.is_paused { None } else { self.inbox.pop_event().map(Step::Event) };
        };
        if self.holds > 0 {
            return None;
        }
        let (batch, calls) = (Arc::clone(batch), &mut self.spare_calls);
        calls.clear();
        let next_reply = batch.replies.iter().find(|(index, _)| *index >= first);
        let reply = next_reply.filter(|(index, _)| *index == first).map(|(_, ticket)| *ticket);
        if reply.is_some() {
            // A reply belongs to its request and to observers, but not to the command's handler.
            let Span { start, end, .. } = batch.spans()[first];
            self.registry.observers(&batch.cmd(first), &mut |id| calls.push([id, first as u32, start, end]));
        } else {
            let end = next_reply.map_or(batch.len(), |(index, _)| *index);
            let most = if self.is_tapped { 1 } else { MAX_RUN_PACKETS };
            resolve_run(&mut self.registry, &batch, first..end.min(first + max_packets.min(most)), calls);
        }
        let handler = calls.first().map(|[id, ..]| *id);
        // One pump settles a row of replies, which run none of the game's code; else each would take a frame.
        if self.is_paused && (reply.is_none() || handler.is_some() || self.dispatches_by_itself()) {
            return None;
        }
        if self.is_tapped && self.tapped_at.replace(self.dispatched) != Some(self.dispatched) {
            return Some(Step::Tap(Packet::new(&batch, first), handler));
        }

        self.due_reply = reply;
        if handler.is_some() {
            self.run = RunState::Valid;
            let in_last_message = self.newest_is_last_message && batch.is_message && self.inbox.is_front_newest();
            return Some(Step::Run(Run { batch, calls: std::mem::take(&mut self.spare_calls), in_last_message }));
        }
        self.inbox.advance_to(first + 1);
        self.dispatched = self.dispatched.wrapping_add(1);
        Some(if reply.is_some() { Step::Skip } else { Step::Unhandled(Packet::new(&batch, first)) })
    }

    /// Whether the game has changed something that the current run was resolved with.
    pub(crate) fn is_run_stale(&self) -> bool {
        self.run != RunState::Valid
    }

    /// Ends a run whose calls were made up to and including those of the packet at `last`.
    pub(crate) fn finish_run(&mut self, Run { calls, .. }: Run, last: usize) {
        if std::mem::replace(&mut self.run, RunState::Discarded) != RunState::Discarded {
            self.inbox.advance_to(last + 1);
        }
        self.dispatched = self.dispatched.wrapping_add(last + 1 - calls[0][1] as usize);
        self.spare_calls = calls;
    }
}

/// Adds the calls of `packets`, up to one that no function wants.
fn resolve_run(registry: &mut Registry, batch: &Batch, packets: Range<usize>, calls: &mut Vec<Call>) {
    let (spans, has_words) = (&batch.spans()[..packets.end], batch.has_words());
    let (mut index, byte_limit) = (packets.start, spans[packets.start].end + MAX_RUN_BYTES);
    while index < spans.len() && spans[index].end <= byte_limit {
        let Span { key, start, end } = spans[index];
        match registry.cached(key) {
            Some(id) if !has_words => calls.push([id, index as u32, start, end]),
            _ => {
                let before = calls.len();
                registry.resolve(&batch.cmd(index), &mut |id| calls.push([id, index as u32, start, end]));
                if calls.len() == before {
                    break;
                }
            }
        }
        index += 1;
    }
}
