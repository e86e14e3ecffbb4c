//! How other tasks reach a session.

use std::{iter, mem, sync::Arc};

use parking_lot::Mutex;
use tickwire_proto::Error;
use tokio::time::Instant;

use super::{Wakers, inbox::Inbox, outbox::Outbox, party::Party, shutting_down, slots::Slot};
use crate::{memory::Account, quota::Subscriber, transport::Transport};

pub(super) struct Handle {
    pub(super) subscriber: Subscriber,
    pub(super) party: Option<Arc<Party>>,
    pub(super) account: Arc<Account>,
    pub(super) inbox: Arc<Inbox>,
    pub(super) outbox: Arc<Outbox>,
    pub(super) wakers: Arc<Wakers>,
    pub(super) slot: Mutex<Option<Slot>>,
    pub(super) signals: Mutex<Signals>,
}

/// What the driver has been told.
#[derive(Default)]
pub(super) struct Signals {
    pub(super) arrivals: Vec<Arrival>,
    pub(super) eviction: Option<Error>,
    pub(super) is_shutting_down: bool,
    /// The driver takes no more arrivals.
    is_over: bool,
}

/// A socket that asks for the session, and what its hello said.
pub(super) struct Arrival {
    pub(super) transport: Box<dyn Transport>,
    pub(super) token: Vec<u8>,
    pub(super) ack: u32,
}

impl Handle {
    /// Passes a socket to the driver, or gives it back if the session is over.
    pub(super) fn hand_over(&self, arrival: Arrival) -> Result<(), Arrival> {
        let mut signals = self.signals.lock();
        if signals.is_over {
            return Err(arrival);
        }
        signals.arrivals.push(arrival);
        self.wakers.driver.wake();
        Ok(())
    }

    /// Takes no more sockets, and gives those that came too late.
    pub(super) fn close_arrivals(&self) -> Vec<Arrival> {
        let mut signals = self.signals.lock();
        signals.is_over = true;
        mem::take(&mut signals.arrivals)
    }

    /// Ends the session at once, with no last packets. Its slot and queues are free on return.
    pub(super) fn evict(&self, cause: Error) {
        // First, so that the driver never takes the backend's end for an orderly one.
        self.signals.lock().eviction.get_or_insert(cause.clone());
        self.inbox.hang_up(cause.into(), Instant::now(), iter::empty());
        self.inbox.clear();
        self.outbox.abandon();
        self.free_slot();
        self.wakers.driver.wake();
    }

    pub(super) fn is_evicted(&self) -> bool {
        self.signals.lock().eviction.is_some()
    }

    /// Has the backend finish, so that the player gets its last packets and then `SHUTTING_DOWN`.
    pub(super) fn shut_down(&self) {
        self.signals.lock().is_shutting_down = true;
        self.inbox.hang_up(shutting_down().into(), Instant::now(), iter::empty());
        self.wakers.driver.wake();
    }

    pub(super) fn free_slot(&self) {
        self.slot.lock().take();
    }
}
