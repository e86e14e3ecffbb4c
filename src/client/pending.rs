use std::cell::Cell;
use std::fmt;
use std::pin::Pin;
use std::rc::Rc;
use std::task::{Context, Poll, Waker};

use tickwire_proto::Result;

/// The outcome of something that is already under way. Await it, or drop it and let the work go on.
pub struct Pending<T>(Rc<Slot<T>>);

pub(super) struct Settler<T>(Rc<Slot<T>>);

struct Slot<T> {
    result: Cell<Option<Result<T>>>,
    waker: Cell<Option<Waker>>,
}

pub(super) fn pair<T>() -> (Settler<T>, Pending<T>) {
    let slot = Rc::new(Slot { result: Cell::new(None), waker: Cell::new(None) });
    (Settler(Rc::clone(&slot)), Pending(slot))
}

impl<T> Settler<T> {
    pub(super) fn settle(self, result: Result<T>) {
        self.0.result.set(Some(result));
        if let Some(waker) = self.0.waker.take() {
            waker.wake();
        }
    }
}

impl<T> Future for Pending<T> {
    type Output = Result<T>;

    fn poll(self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Result<T>> {
        match self.0.result.take() {
            Some(result) => Poll::Ready(result),
            None => {
                self.0.waker.set(Some(context.waker().clone()));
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
