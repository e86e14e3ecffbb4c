//! Shared state, with no I/O: a server's [`World`], a [`Viewer`] for each player, and that player's [`Replica`].
//!
//! The state is a list of tables. A map of the game's is a table, and any other member is a table of one entry. A viewer
//! encodes what differs from its last update, so updates must arrive whole, once and in order.
//!
//! This crate serves tickwire's server and its wasm, and is no API of its own. `docs/state-wire.md` has the format.

mod baseline;
mod budget;
mod coding;
mod error;
mod grid;
mod list;
mod replica;
mod schema;
mod tape;
mod value;
mod view;
mod viewer;
mod world;

pub use coding::Moment;
pub use error::Error;
pub use replica::{Applied, Replica};
pub use schema::{Kind, Schema};
pub use tape::{Tape, TapeReader};
pub use view::View;
pub use viewer::Viewer;
pub use world::World;
