//! The core of a room. It does no I/O, and is told the time and its random seed.
//!
//! Games use these types through the crate `tickwire-server`. Three things in it each have a life of their own:
//!
//! ```text
//! room     opening ── open ─────────────────────────────── closing ── closed
//! seat                 join ──── away ── back ── away ── back ── leave
//! session              ├───── one byte stream ─────┤      ├─ another ─┤
//! ```
//!
//! A driver turns what happens outside into events, and runs the futures that the core hands it. The server is one
//! such driver, and [`TestRoom`] another.

mod context;
mod event;
mod framed;
mod player;
mod room;
mod room_core;
mod seats;
mod session;
mod testing;
mod ticker;
mod timers;

pub use context::Context;
pub use player::PlayerId;
pub use room::Room;
pub use testing::{TestOptions, TestRoom};

/// What a driver needs. Not covered by semantic versioning.
#[doc(hidden)]
pub mod internal {
    pub use crate::event::Event;
    pub use crate::framed::Framed;
    pub use crate::room_core::{RoomCore, Settings, room_failed};
    pub use crate::session::Session;
}
