use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use tokio_util::sync::CancellationToken;

/// The sessions of one room. Only if all are absent can their giving way free it.
#[derive(Default)]
pub(crate) struct Party {
    present: AtomicUsize,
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

    pub(super) fn is_absent(&self) -> bool {
        self.present.load(Relaxed) == 0
    }
}
