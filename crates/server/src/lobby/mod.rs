//! What the lobby and its clients say to each other, for the rooms that have a protocol. docs/protocol.md has the wire.

mod code;
mod guesses;
mod meta;
mod packets;
mod request;

pub(crate) use code::Codes;
pub(crate) use guesses::Guesses;
pub(crate) use meta::Meta;
pub(crate) use packets::{Listed, Refusal, list_packet};
#[cfg(feature = "host")]
pub(crate) use packets::{STATE, format, state_packets};
pub(crate) use request::{Action, Fingerprint, Request};

/// What the lobby allows in one kind of room.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rules {
    pub(crate) fingerprint: Fingerprint,
    /// How many may watch each room.
    pub(crate) spectators: usize,
    /// Whether a join may make the room that it names.
    pub(crate) create_on_join: bool,
}
