//! A packet's way from its arrival to the game's functions: the inbox, the holds and the registry.
//!
//! It knows nothing of sockets or time.

mod dispatch;
mod inbox;
mod registry;

use std::sync::Arc;

pub(crate) use dispatch::Step;
pub use dispatch::{Call, Run};
use inbox::Inbox;
use registry::Registry;
pub use registry::{HandlerId, ReceiverId};

use crate::batch::Batch;
use crate::client::{Event, Ticket};
use crate::{Cmd, Dispatch, QueueDepth, Result};

/// Decides which of the game's functions gets each packet, and when.
#[derive(Debug)]
pub struct Router {
    registry: Registry,
    inbox: Inbox,
    mode: Dispatch,
    holds: usize,
    /// A reply was the last step, and the code that awaits it has yet to run.
    is_paused: bool,
    /// A reply that is due once its observers have been called.
    due_reply: Option<Ticket>,
    page_is_hidden: bool,
    is_tapped: bool,
    /// What `dispatched` was when the tap last saw a packet.
    tapped_at: Option<usize>,
    /// How many packets the game has had; it wraps round.
    dispatched: usize,
    /// Whether the inbox's newest batch is the message that arrived last.
    newest_is_last_message: bool,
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

/// The game's changes. Each holds from the next packet.
impl Router {
    /// Puts a handler on top of the command's stack. The error is a warning: the handler is in place.
    pub fn handle(&mut self, cmd: Cmd, id: HandlerId, receiver: Option<ReceiverId>) -> Result<()> {
        self.registry().handle(cmd, id, receiver)
    }

    /// Removes the newest of the handlers that `receiver`, or else the client itself, has for `cmd`.
    pub fn unhandle(&mut self, cmd: &Cmd, receiver: Option<ReceiverId>) -> Result<HandlerId> {
        self.registry().unhandle(cmd, receiver)
    }

    /// Adds an observer, which gets the command whoever handles it.
    pub fn observe(&mut self, cmd: Cmd, id: HandlerId) {
        self.registry().observe(cmd, id);
    }

    /// Removes an observer, if it is still there.
    pub fn unobserve(&mut self, id: HandlerId) {
        self.registry().unobserve(id);
    }

    /// Keeps packets in the inbox until each hold is released.
    pub fn hold(&mut self) {
        self.interrupt();
        self.holds += 1;
    }

    /// Undoes one [`hold`](Self::hold).
    pub fn release(&mut self) {
        self.holds = self.holds.saturating_sub(1);
    }

    /// Starts or stops showing each packet to the game's tap.
    pub fn set_tapped(&mut self, is_tapped: bool) {
        self.interrupt();
        self.is_tapped = is_tapped;
    }

    pub(crate) fn add_receiver(&mut self, id: ReceiverId, name: &str) -> Result<()> {
        self.registry().add_receiver(id, name)
    }

    pub(crate) fn remove_receiver(&mut self, id: ReceiverId, name: &str) -> Result<()> {
        self.registry().remove_receiver(id, name)
    }

    fn registry(&mut self) -> &mut Registry {
        self.interrupt();
        &mut self.registry
    }

    fn interrupt(&mut self) {
        self.run = self.run.max(RunState::Stale);
    }
}

/// What arrives.
impl Router {
    pub(crate) fn new(mode: Dispatch) -> Self {
        Self {
            registry: Registry::new(),
            inbox: Inbox::default(),
            mode,
            holds: 0,
            is_paused: false,
            due_reply: None,
            page_is_hidden: false,
            is_tapped: false,
            tapped_at: None,
            dispatched: 0,
            newest_is_last_message: false,
            run: RunState::Discarded,
            spare_calls: Vec::new(),
        }
    }

    /// `is_last_message` if no other has arrived since the message that the batch was cut from.
    pub(crate) fn push_packets(&mut self, batch: Arc<Batch>, is_last_message: bool) {
        self.newest_is_last_message = is_last_message && !batch.is_empty();
        self.inbox.push_packets(batch);
    }

    pub(crate) fn push_event(&mut self, event: Event) {
        self.inbox.push_event(event);
    }

    pub(crate) fn forget_last_message(&mut self) {
        self.newest_is_last_message = false;
    }

    /// A batch that is done with, unless the game has kept one of its packets.
    pub(crate) fn spare_batch(&mut self) -> &mut Option<Arc<Batch>> {
        &mut self.inbox.spare
    }

    pub(crate) fn discard_packets(&mut self) {
        self.inbox.discard_packets();
        (self.tapped_at, self.is_paused, self.run) = (None, false, RunState::Discarded);
    }

    pub(crate) fn depth(&self) -> QueueDepth {
        self.inbox.depth()
    }

    /// What counts against the inbox's limit.
    pub(crate) fn charge(&self) -> usize {
        self.inbox.charge()
    }

    pub(crate) fn set_page_hidden(&mut self, is_hidden: bool) {
        self.page_is_hidden = is_hidden;
    }

    /// Whether steps are taken as they come, in place of when the game pumps.
    pub(crate) fn dispatches_by_itself(&self) -> bool {
        self.mode == Dispatch::Immediate || (self.mode == Dispatch::ManualWhileVisible && self.page_is_hidden)
    }

    /// Whether a packet that arrives now waits for nothing that the game does.
    pub(crate) fn is_flowing(&self) -> bool {
        self.dispatches_by_itself() && self.holds == 0
    }
}
