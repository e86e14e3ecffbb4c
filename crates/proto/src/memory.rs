//! Running out of memory would stop every client in a page, so a queue that has grown long asks first.

use std::hint::black_box;

/// A queue shorter than this is not worth asking for.
const LONG_QUEUE: usize = 1 << 20;
/// What must be left for everything else.
const SPARE: usize = 2 << 20;

/// Whether a queue of `bytes` may grow further.
pub(crate) fn allows(bytes: usize) -> bool {
    bytes < LONG_QUEUE || has(SPARE)
}

/// Whether `bytes` can be allocated now.
pub(crate) fn has(bytes: usize) -> bool {
    let mut probe = Vec::<u8>::new();
    let is_there = probe.try_reserve_exact(bytes).is_ok();
    black_box(probe);
    is_there
}
