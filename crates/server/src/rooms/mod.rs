//! Rooms on tokio. The directory gives out seats, and each room's task drives a core from `tickwire-room`.

mod address;
mod directory;
mod driver;
mod event;
mod inbox;
mod kind;
mod listing;
mod mailbox;
mod player;
mod relay;
mod seat;
mod seated;

pub(crate) use address::Address;
pub(crate) use directory::{Booking, Directory, Report, Summary};
use event as host;
pub use kind::RoomKind;
pub use mailbox::Mailbox;
pub use relay::Relay;
pub(crate) use seated::play;
pub use tickwire_room::{Context, PlayerId, Room, TestOptions, TestRoom};

/// Compiles the manual's examples.
#[cfg(doctest)]
#[doc = include_str!("../../../../docs/server.md")]
struct Manual;

#[cfg(test)]
mod tests;
