//! A player as a room holds them: a seat and an outbox, but no socket.

use std::sync::Arc;

use tickwire_room::internal::room_failed;

use super::seat::Seat;
use crate::{
    quota::Subscriber,
    session::{Ending, Outbox},
};

/// Dropping it, by any path including a room's panic, frees the seat and ends the connection.
pub(crate) struct Player {
    pub(crate) outbox: Arc<Outbox>,
    /// Their address.
    #[cfg_attr(not(feature = "host"), allow(dead_code))]
    pub(crate) subscriber: Option<Subscriber>,
    seat: Option<Seat>,
    ending: Option<Ending>,
}

impl Player {
    pub(crate) fn new(seat: Option<Seat>, outbox: Arc<Outbox>, subscriber: Option<Subscriber>) -> Self {
        Self { outbox, subscriber, seat, ending: None }
    }

    /// For a room that keeps the seat after the session has ended.
    #[cfg(feature = "host")]
    pub(crate) fn take_seat(&mut self) -> Option<Seat> {
        self.seat.take()
    }

    pub(crate) fn dismiss(mut self, ending: Ending) {
        self.ending = Some(ending);
    }
}

impl Drop for Player {
    fn drop(&mut self) {
        // The seat goes first, so that a player who rejoins on hearing the close finds it free.
        drop(self.seat.take());
        self.outbox.close(self.ending.take().unwrap_or_else(|| Ending::Dropped(room_failed())));
    }
}
