//! The server's side of a session, [with the layer](Resuming) or [without](Plain).
//!
//! ```text
//! socket ── handle ────────▶          ── poll_message ─▶ backend: a room,
//!        ◀─ poll_transmit ── Protocol ◀─ push ────────── or a game server
//! ```

mod attachment;
mod backlog;
mod hello;
mod plain;
mod protocol;
mod resuming;

pub use super::SavedStream;
pub use backlog::message_cost;
pub use hello::Hello;
pub use plain::Plain;
pub use protocol::{Config, Ending, Input, Protocol, Status, Transmit, largest_message};
pub use resuming::Resuming;
