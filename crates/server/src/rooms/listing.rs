//! The directory's count of one room's seats, and its rules for who gets one.

use std::sync::Arc;

use tickwire_proto::{Error, ErrorCode};
use tickwire_room::PlayerId;
use tokio::sync::mpsc;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{
    event::Event,
    event_queue::EventQueue,
    kind::RoomKind,
    query::{Query, Role, Target},
};
use crate::{lobby::Meta, session::Party};

/// A room that takes players. Dropping it has the room close.
pub(super) struct Listing {
    pub(super) events: mpsc::Sender<Event>,
    pub(super) party: Arc<Party>,
    pub(super) offer: Offer,
    pub(super) players: usize,
    spectators: usize,
    returning: usize,
    reservations: usize,
    seats: usize,
    max_spectators: usize,
    pub(super) last_player: u32,
    /// The sessions of those who return are numbered from the top, so that they leave no gaps among the players' ids.
    last_returning: u32,
    _vacate: DropGuard,
}

/// What a room says of itself.
#[derive(Clone, Default)]
pub(crate) struct Offer {
    /// Whether strangers may find it.
    pub(crate) is_public: bool,
    /// It takes no more players, but still spectators.
    pub(crate) is_locked: bool,
    /// It is sending everyone away.
    pub(crate) is_closing: bool,
    /// All its players are away.
    pub(crate) is_deserted: bool,
    pub(crate) meta: Meta,
}

impl Listing {
    pub(super) fn new(kind: &RoomKind, offer: Offer) -> (Self, EventQueue) {
        let vacated = CancellationToken::new();
        let (events, queue) = EventQueue::new(vacated.clone());
        let listing = Self {
            events,
            party: Arc::default(),
            offer,
            players: 0,
            spectators: 0,
            returning: 0,
            reservations: 0,
            seats: kind.seats,
            max_spectators: kind.lobby.map_or(0, |rules| rules.spectators),
            last_player: 0,
            last_returning: u32::MAX,
            _vacate: vacated.drop_guard(),
        };
        (listing, queue)
    }

    /// How many seats it shows to matchmaking and the list: none, if it is private, locked or deserted.
    pub(super) fn public_seats(&self) -> usize {
        let Offer { is_public, is_locked, is_closing, is_deserted, .. } = self.offer;
        if is_public && !is_locked && !is_closing && !is_deserted { self.seats } else { 0 }
    }

    /// Whether a list or a match with this filter sees it.
    pub(super) fn is_shown(&self, filter: Option<&Meta>) -> bool {
        let is_open = self.players > 0 || self.is_reserved();
        self.public_seats() > 0 && is_open && filter.is_none_or(|filter| self.offer.meta.matches(filter))
    }

    /// Whether the game itself made it, and it waits for its first player.
    pub(super) fn is_reserved(&self) -> bool {
        self.reservations > 0
    }

    pub(super) fn is_full(&self) -> bool {
        self.players >= self.seats
    }

    pub(super) fn is_vacant(&self) -> bool {
        self.players + self.spectators + self.returning + self.reservations == 0
    }

    /// Checks that a room which was running before is one that `query` may enter. A cluster's view can be stale.
    pub(super) fn check(&self, query: &Query) -> Result<(), Error> {
        let is_match = |filter| self.public_seats() > 0 && self.offer.meta.matches(filter);
        if self.offer.is_closing {
            Err(no_such_room())
        } else if query.target == Target::New {
            Err(Error::new(ErrorCode::RoomFull, "another room has that code"))
        } else if self.offer.is_locked && query.role == Role::Player {
            Err(Error::new(ErrorCode::RoomLocked, "the room takes no more players"))
        } else if query.target == Target::Any && query.request.as_ref().is_some_and(|it| !is_match(&it.meta)) {
            Err(Error::new(ErrorCode::RoomLocked, "the room no longer matches"))
        } else {
            Ok(())
        }
    }

    /// A reservation has the id 0, which no player has.
    pub(super) fn take_seat(&mut self, role: Role) -> Result<PlayerId, Error> {
        let full = |why: String| Err(Error::new(ErrorCode::RoomFull, why));
        let id = match role {
            Role::Player if self.is_full() => return full(format!("all {} seats are taken", self.seats)),
            Role::Spectator if self.spectators >= self.max_spectators => {
                return full(format!("the room takes {} spectators, as its `spectators` says", self.max_spectators));
            }
            _ if self.last_player + 1 >= self.last_returning => {
                return full("the room has used up its player ids".into());
            }
            Role::Reservation => 0,
            Role::Returning => {
                self.last_returning -= 1;
                self.last_returning
            }
            Role::Player | Role::Spectator => {
                self.last_player += 1;
                self.last_player
            }
        };
        *self.count(role) += 1;
        Ok(PlayerId::new(id))
    }

    pub(super) fn free_seat(&mut self, role: Role) {
        *self.count(role) -= 1;
    }

    pub(super) fn count(&mut self, role: Role) -> &mut usize {
        match role {
            Role::Player => &mut self.players,
            Role::Spectator => &mut self.spectators,
            Role::Returning => &mut self.returning,
            Role::Reservation => &mut self.reservations,
        }
    }
}

pub(crate) fn no_such_room() -> Error {
    Error::new(ErrorCode::NoSuchRoom, "no room has that code")
}
