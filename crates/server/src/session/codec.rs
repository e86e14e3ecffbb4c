//! Keeps a fault in a game's codec to the session that it belongs to.

use std::panic::{AssertUnwindSafe, catch_unwind};

use tickwire_proto::{Error, ErrorCode};

/// Runs work that may call the session's codec. An error must end the session, so nothing sees the codec's state again.
pub(crate) fn contain_panic<T>(work: impl FnOnce() -> T) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(work)).map_err(|_| Error::new(ErrorCode::CodecFailed, "the codec panicked"))
}
