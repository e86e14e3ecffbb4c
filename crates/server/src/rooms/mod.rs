//! Rooms on tokio. The directory gives out seats, and each room's task drives a core from `tickwire-room`.

mod address;
mod directory;
mod driver;
mod event;
mod event_queue;
mod kind;
mod listing;
mod mailbox;
mod opening;
mod player;
mod query;
mod relay;
#[cfg(feature = "host")]
mod restore;
mod seat;
mod seated;

#[cfg(any(feature = "redis", test))]
pub(crate) use address::Address;
#[cfg(feature = "redis")]
pub(crate) use directory::Report;
pub(crate) use directory::{Booking, Directory, Summary};
pub use kind::RoomKind;
#[cfg(feature = "redis")]
pub(crate) use listing::{Offer, no_such_room};
pub use mailbox::Mailbox;
pub(crate) use query::{Joiner, Query};
#[cfg(feature = "redis")]
pub(crate) use query::{Role, Target};
pub use relay::Relay;
pub(crate) use seated::play;
pub use tickwire_room::{Context, PlayerId, Room, TestOptions, TestRoom};
#[cfg(feature = "host")]
pub(crate) use {directory::Tenancy, event::Event, opening::Opening, player::Player, restore::Restored, seat::Seat};

/// Compiles the manual's examples.
#[cfg(doctest)]
#[doc = include_str!("../../../../docs/server.md")]
struct Manual;

#[cfg(test)]
mod tests;
