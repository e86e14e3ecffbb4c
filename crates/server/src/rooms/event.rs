//! What sessions tell a room, and how the core reaches them in turn.

use std::sync::Arc;

use tickwire_proto::{Error, Packet};
use tickwire_room::{
    PlayerId,
    internal::{Framed, Session},
};

use super::player::Player;
use crate::{
    lobby::Request,
    session::{Ending, Receipt},
};

/// What a player's session, or the directory, tells a room.
pub(crate) enum Event {
    Join {
        id: PlayerId,
        player: Box<Player>,
        identity: Option<String>,
        #[cfg_attr(not(feature = "host"), allow(dead_code))]
        request: Option<Arc<Request>>,
    },
    /// A seat that keeps the room open, and the host's call that asked for it.
    #[cfg(feature = "host")]
    Reserve(super::seat::Seat, u32),
    /// The last run of a message carries its receipt.
    Packets(PlayerId, Vec<Packet>, Option<Receipt>),
    /// The session has no socket, and awaits a resume. A repeat is ignored.
    Away(PlayerId),
    /// The session has a socket again. It is ignored unless the player was away.
    Back(PlayerId),
    Leave(PlayerId, Ending),
    /// Another node of the cluster owns this room's name.
    Evict,
}

impl Session for Player {
    fn defer(&self, packet: &Framed) -> Result<(), Error> {
        self.outbox.defer(packet)
    }

    fn release(&self) {
        self.outbox.release();
    }

    fn close(self: Box<Self>, error: Option<Error>) {
        self.dismiss(error.map_or(Ending::Normal, Ending::Dropped));
    }
}
