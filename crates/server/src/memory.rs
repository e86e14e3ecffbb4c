//! The one budget for all that players can make the server hold.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering::Relaxed},
};

use tokio::sync::Notify;

/// The sum of all accounts. A charge never fails: the sessions that hold the most are dropped instead.
pub(crate) struct Budget {
    limit: usize,
    used: AtomicUsize,
    exceeded: Notify,
}

/// What one session holds.
pub(crate) struct Account {
    budget: Arc<Budget>,
    held: AtomicUsize,
}

/// One buffer's part of an account, given back on drop.
pub(crate) struct Charge {
    account: Arc<Account>,
    bytes: usize,
}

impl Budget {
    pub(crate) fn new(limit: usize) -> Arc<Self> {
        Arc::new(Self { limit, used: AtomicUsize::new(0), exceeded: Notify::new() })
    }

    pub(crate) fn open_account(self: &Arc<Self>) -> Arc<Account> {
        Arc::new(Account { budget: self.clone(), held: AtomicUsize::new(0) })
    }

    pub(crate) fn used(&self) -> usize {
        self.used.load(Relaxed)
    }

    pub(crate) fn excess(&self) -> usize {
        self.used().saturating_sub(self.limit)
    }

    /// Whether it is time to slow down those who can be, so that nobody need be dropped.
    pub(crate) fn is_short(&self) -> bool {
        self.used() > self.limit / 2
    }

    /// Completes after a charge has gone over the limit.
    pub(crate) async fn exceeded(&self) {
        self.exceeded.notified().await;
    }
}

impl Account {
    pub(crate) fn held(&self) -> usize {
        self.held.load(Relaxed)
    }

    /// A charge of nothing yet.
    pub(crate) fn charge(self: &Arc<Self>) -> Charge {
        Charge { account: self.clone(), bytes: 0 }
    }
}

impl Charge {
    pub(crate) fn bytes(&self) -> usize {
        self.bytes
    }

    pub(crate) fn set(&mut self, bytes: usize) {
        let before = std::mem::replace(&mut self.bytes, bytes);
        if bytes == before {
            return;
        }
        // The additions wrap, so they also subtract.
        let (change, Account { budget, held }) = (bytes.wrapping_sub(before), &*self.account);
        held.fetch_add(change, Relaxed);
        let used = budget.used.fetch_add(change, Relaxed).wrapping_add(change);
        if bytes > before && used > budget.limit {
            budget.exceeded.notify_one();
        }
    }
}

impl Drop for Charge {
    fn drop(&mut self) {
        self.set(0);
    }
}
