//! The directory's count of one room's seats.

use std::sync::Arc;

use tickwire_proto::{Error, ErrorCode};
use tickwire_room::PlayerId;
use tokio::sync::mpsc;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{event::Event, event_queue::EventQueue};
use crate::session::Party;

/// A room that takes players. Dropping it has the room close.
pub(super) struct Listing {
    pub(super) events: mpsc::Sender<Event>,
    pub(super) seats_taken: usize,
    pub(super) party: Arc<Party>,
    seats: usize,
    last_player: u32,
    _vacate: DropGuard,
}

impl Listing {
    pub(super) fn new(seats: usize) -> (Self, EventQueue) {
        let vacated = CancellationToken::new();
        let (events, queue) = EventQueue::new(vacated.clone());
        (
            Self {
                events,
                seats_taken: 0,
                party: Arc::default(),
                seats,
                last_player: 0,
                _vacate: vacated.drop_guard(),
            },
            queue,
        )
    }

    pub(super) fn is_full(&self) -> bool {
        self.seats_taken == self.seats
    }

    pub(super) fn take_seat(&mut self) -> Result<PlayerId, Error> {
        if self.is_full() {
            return Err(Error::new(ErrorCode::RoomFull, format!("all {} seats are taken", self.seats)));
        }
        self.last_player = (self.last_player.checked_add(1))
            .ok_or_else(|| Error::new(ErrorCode::RoomFull, "the room has used up its player ids"))?;
        self.seats_taken += 1;
        Ok(PlayerId::new(self.last_player))
    }
}
