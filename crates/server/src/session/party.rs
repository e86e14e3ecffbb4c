use std::{
    collections::HashMap,
    sync::{
        Arc, Weak,
        atomic::{AtomicU64, AtomicUsize, Ordering::Relaxed},
    },
};

use parking_lot::Mutex;
use tokio::sync::OwnedMutexGuard;
use tokio_util::sync::CancellationToken;

use crate::quota::Subscriber;

/// The sessions of one room. Only if all are absent can their giving way free it.
#[derive(Default)]
pub(crate) struct Party {
    present: AtomicUsize,
    /// The bytes that they have sent, and been sent.
    pub(crate) received: AtomicU64,
    pub(crate) sent: AtomicU64,
    turns: Mutex<HashMap<Subscriber, Weak<tokio::sync::Mutex<()>>>>,
    /// Cancelled when the room is to make space for another, and so must keep no seat.
    pub(crate) gives_way: CancellationToken,
    /// Cancelled when the room no longer counts towards the limit.
    pub(crate) gone: CancellationToken,
}

impl Party {
    pub(super) fn count(&self, is_present: bool) {
        if is_present {
            self.present.fetch_add(1, Relaxed)
        } else {
            self.present.fetch_sub(1, Relaxed)
        };
    }

    /// Waits until no other session of this address is being slowed down. They take turns, or else the backlogs of
    /// a player who rejoins would each drain at the full rate.
    pub(super) async fn take_turn(&self, subscriber: Subscriber) -> OwnedMutexGuard<()> {
        let turn = {
            let mut turns = self.turns.lock();
            turns.get(&subscriber).and_then(Weak::upgrade).unwrap_or_else(|| {
                let turn = Arc::default();
                turns.retain(|_, turn| turn.strong_count() > 0);
                turns.insert(subscriber, Arc::downgrade(&turn));
                turn
            })
        };
        turn.lock_owned().await
    }

    pub(super) fn is_absent(&self) -> bool {
        self.present.load(Relaxed) == 0
    }
}
