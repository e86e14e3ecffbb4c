//! Rooms: the backend that runs a game's logic inside the server.

mod context;
mod directory;
mod host;
mod kind;
mod player;
mod relay;
mod room;
mod seated;

pub use context::Context;
pub(crate) use directory::{Address, Booking, Directory, Summary};
pub use kind::RoomKind;
pub use relay::Relay;
pub use room::{PlayerId, Room};
pub(crate) use seated::play;
