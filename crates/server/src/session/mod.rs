//! One player's time on the server, between a socket and a backend that know nothing of each other.
//!
//! ```text
//!                      ── Inbox ──▶
//! Transport ── driver               Channel ── backend: a seat in a room, or a TCP connection
//!                      ◀─ Outbox ──
//! ```
//!
//! The driver and the backend are a task each. The rules that the driver follows are in `tickwire_proto`. Other tasks
//! reach it through its handle, so one owner decides which socket is read.

mod absences;
mod bucket;
mod channel;
mod codec;
mod driver;
mod entry;
mod handle;
mod inbox;
mod outbox;
mod party;
mod saved;
mod sessions;
mod slots;
mod table;
mod token;

use futures_util::task::AtomicWaker;
use tickwire_proto::{Error, ErrorCode};

pub(crate) use channel::{Channel, Rates};
pub(crate) use codec::contain_panic;
pub(crate) use driver::serve;
pub(crate) use entry::Session;
pub(crate) use inbox::{Event, Inbox, Receipt};
pub(crate) use outbox::Outbox;
pub(crate) use party::Party;
pub(crate) use sessions::{Sessions, Terms};
pub(crate) use slots::Slot;
pub(crate) use tickwire_proto::internal::server::Ending;
pub(crate) use token::{Token, hash_token};
#[cfg(feature = "host")]
pub(crate) use {driver::serve_restored, saved::SavedSession, sessions::Keeping};

/// A session's two tasks. Whatever concerns one wakes it, and it looks at everything.
#[derive(Default)]
struct Wakers {
    driver: AtomicWaker,
    backend: AtomicWaker,
}

pub(crate) fn shutting_down() -> Error {
    Error::new(ErrorCode::ShuttingDown, "the server is shutting down")
}
