//! All that can happen to an open room.

use tickwire_proto::{Error, Packet};

use crate::{PlayerId, session::Session};

/// A room's seed, and its events with their times, decide all that it does.
///
/// An event about a player who has no seat is ignored, since it may have been on its way when they were dropped.
pub enum Event<M> {
    /// A player takes a seat, under an id that the room has not had before.
    Join {
        /// The seat's id.
        player: PlayerId,
        /// Who the admission hook says they are.
        identity: Option<String>,
        /// The seat's first session.
        session: Box<dyn Session>,
    },
    /// Packets from a player. The direct answers to all of them leave together.
    Packets(PlayerId, Vec<Packet>),
    /// The session has lost its link. It goes on queueing what the room sends.
    Away(PlayerId),
    /// The session has a link again.
    Back(PlayerId),
    /// The session ends and the seat stays. The player is away, and what is sent to them is discarded.
    Detach(PlayerId, Option<Error>),
    /// A new session takes over the seat, and ends any earlier one. The driver passes on no more events from that.
    Attach(PlayerId, Box<dyn Session>),
    /// The seat is given up, and its session ends.
    Leave(PlayerId, Option<Error>),
    /// A message from outside the room.
    Message(M),
    /// The result of one of the room's tasks.
    TaskDone(M),
    /// The core's deadline has come.
    Timeout,
    /// The room begins to close. Anyone still seated leaves with this error, and only its tasks' results reach it
    /// from here on.
    Close(Error),
}
