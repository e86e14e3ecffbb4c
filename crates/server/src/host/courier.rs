//! What stands in a hosted room's core for the game, and for each session.

use std::sync::Arc;

use tickwire_proto::Error;
use tickwire_room::{
    Context, Room,
    internal::{Framed, Session},
};
use tracing::error;

use super::{commands::Delivery, events::Event, link::Link};
use crate::rooms::Player;

/// All the logic that the room's core has.
pub(super) struct Courier;

impl Room<Vec<Delivery>> for Courier {
    fn message(&mut self, cx: &mut Context<Vec<Delivery>>, deliveries: Vec<Delivery>) -> Result<(), Error> {
        for Delivery { player, is_broadcast, cmd, seq, body } in deliveries {
            let sent = if is_broadcast {
                cx.broadcast_except(player, cmd, |w| w.write_bytes(&body))
            } else {
                cx.send_with(player, cmd, &[("seq", seq.into())], |w| w.write_bytes(&body))
            };
            sent.unwrap_or_else(|error| error!(%error, "the host let through a packet that does not fit"));
        }
        Ok(())
    }
}

/// A session that tells the host when the core drops it as too slow.
pub(super) struct Watched {
    pub(super) player: Box<Player>,
    pub(super) link: Arc<Link>,
    pub(super) room: u32,
    pub(super) id: u32,
}

impl Session for Watched {
    fn defer(&self, packet: &Framed) -> Result<(), Error> {
        self.player.defer(packet).inspect_err(|error| {
            self.link.tell(&Event::Leave { room: self.room, player: self.id, error: Some(error.into()) });
        })
    }

    fn release(&self) {
        self.player.release();
    }

    fn close(self: Box<Self>, error: Option<Error>) {
        self.player.close(error);
    }
}
