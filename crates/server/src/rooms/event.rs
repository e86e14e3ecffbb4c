//! What sessions tell a room, and how the core reaches them in turn.

use bytes::Bytes;
use tickwire_proto::{Error, Packet};
use tickwire_room::{PlayerId, internal::Session};

use super::player::Player;
use crate::session::Ending;

/// What a player's session, or the directory, tells a room.
pub(crate) enum Event {
    Join {
        id: PlayerId,
        player: Box<Player>,
        identity: Option<String>,
    },
    Packets(PlayerId, Vec<Packet>),
    /// The session has no socket, and awaits a resume. A repeat is ignored.
    #[cfg_attr(not(test), allow(dead_code))]
    Away(PlayerId),
    /// The session has a socket again. It is ignored unless the player was away.
    #[cfg_attr(not(test), allow(dead_code))]
    Back(PlayerId),
    Leave(PlayerId, Ending),
    /// Another node of the cluster owns this room's name.
    Evict,
}

impl Session for Player {
    fn defer(&self, packet: &Bytes) -> Result<(), Error> {
        self.outbox.defer(packet)
    }

    fn release(&self) {
        self.outbox.release();
    }

    fn close(self: Box<Self>, error: Option<Error>) {
        self.dismiss(error.map_or(Ending::Normal, Ending::Dropped));
    }
}
