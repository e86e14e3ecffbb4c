use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::fmt;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use tickwire_proto::internal::Ticket;
use tickwire_proto::{Error, Result};

use super::Guard;
use super::callbacks::unique_id;

/// The outcome of something that is already under way.
///
/// Dropping that of [`connect`](crate::Client::connect) changes nothing; dropping that of a request aborts it.
pub struct Pending<T> {
    slot: Rc<Slot<T>>,
    _undo: Option<Guard>,
}

struct Slot<T> {
    result: Cell<Option<Result<T>>>,
    waker: Cell<Option<Waker>>,
}

impl<T> Pending<T> {
    fn new(result: Option<Result<T>>) -> Self {
        Self { slot: Rc::new(Slot { result: Cell::new(result), waker: Cell::new(None) }), _undo: None }
    }

    pub(super) fn failed(error: Error) -> Self {
        Self::new(Some(Err(error)))
    }

    pub(super) fn or_else_undo(self, undo: Guard) -> Self {
        Self { slot: self.slot, _undo: Some(undo) }
    }
}

impl<T> Future for Pending<T> {
    type Output = Result<T>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<T>> {
        match self.slot.result.take() {
            Some(result) => Poll::Ready(result),
            None => {
                self.slot.waker.set(Some(context.waker().clone()));
                Poll::Pending
            }
        }
    }
}

impl<T> fmt::Debug for Pending<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Pending").finish_non_exhaustive()
    }
}

/// The futures that wait, by ticket.
pub(super) struct Promises<T>(RefCell<BTreeMap<Ticket, Rc<Slot<T>>>>);

impl<T> Default for Promises<T> {
    fn default() -> Self {
        Self(RefCell::default())
    }
}

impl<T> Promises<T> {
    pub(super) fn promise(&self) -> (Ticket, Pending<T>) {
        let (ticket, pending) = (unique_id(), Pending::new(None));
        self.0.borrow_mut().insert(ticket, Rc::clone(&pending.slot));
        (ticket, pending)
    }

    /// Does nothing for a ticket that is not here.
    pub(super) fn settle(&self, ticket: Ticket, result: Result<T>) {
        let Some(slot) = self.0.borrow_mut().remove(&ticket) else { return };
        slot.result.set(Some(result));
        if let Some(waker) = slot.waker.take() {
            waker.wake();
        }
    }
}
