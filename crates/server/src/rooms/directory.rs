//! Which rooms exist, and who gets a seat in them.

use std::{collections::HashMap, sync::Arc};

use parking_lot::Mutex;
use tickwire_proto::{Error, ErrorCode};
use tokio::sync::mpsc;
use tokio_util::task::TaskTracker;
use tracing::{Instrument, error_span};

use super::{
    PlayerId, RoomKind,
    host::{self, Event},
};
use crate::Limits;

/// Packets, joins and leaves waiting for a room. At the limit, its players' sockets are not read.
const ROOM_EVENTS: usize = 256;

/// A room is listed exactly as long as one of its [`Seat`]s exists. Both change under one lock, so
/// a join never lands in a room that is going away.
pub(crate) struct Directory {
    kinds: HashMap<String, Arc<RoomKind>>,
    limits: Limits,
    tasks: TaskTracker,
    rooms: Mutex<Rooms>,
}

#[derive(Default)]
struct Rooms {
    listings: HashMap<Arc<Address>, Listing>,
    last_match: u64,
}

#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct Address {
    pub(crate) kind: String,
    pub(crate) name: String,
}

struct Listing {
    events: mpsc::Sender<Event>,
    seats: usize,
    seats_taken: usize,
    last_player: u32,
}

/// One line of the list of rooms.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Summary {
    pub(crate) address: Arc<Address>,
    pub(crate) players: usize,
    pub(crate) seats: usize,
}

/// A claim on one place in a room, given up on drop.
pub(crate) struct Seat {
    directory: Arc<Directory>,
    address: Arc<Address>,
}

/// All that a session needs to play in a room.
pub(crate) struct Booking {
    pub(crate) player: PlayerId,
    pub(crate) seat: Seat,
    pub(crate) kind: Arc<RoomKind>,
    pub(crate) events: mpsc::Sender<Event>,
}

impl Directory {
    pub(crate) fn new(kinds: HashMap<String, Arc<RoomKind>>, limits: Limits, tasks: TaskTracker) -> Arc<Self> {
        Arc::new(Self { kinds, limits, tasks, rooms: Mutex::default() })
    }

    pub(crate) fn has_kinds(&self) -> bool {
        !self.kinds.is_empty()
    }

    /// Takes a seat in the named room, or without a name in any that has one. Starts the room if need be.
    pub(crate) fn book(self: &Arc<Self>, kind_name: &str, name: Option<&str>) -> Result<Booking, Error> {
        let kind = self.kind(kind_name)?;
        let longest = self.limits.max_room_name;
        if name.is_some_and(|name| !(1..=longest).contains(&name.len())) {
            let message = format!("the NAME in /rooms/KIND/NAME must be 1 to {longest} bytes long");
            return Err(Error::new(ErrorCode::BadRoom, message));
        }
        let mut rooms = self.rooms.lock();
        let address = match name {
            Some(name) => Arc::new(Address { kind: kind_name.to_owned(), name: name.to_owned() }),
            None => rooms.fullest_with_a_seat(kind_name).unwrap_or_else(|| rooms.unused_address(kind_name)),
        };
        if rooms.listings.len() >= self.limits.max_rooms && !rooms.listings.contains_key(&address) {
            let message = format!("the server has its limit of {} rooms", self.limits.max_rooms);
            return Err(Error::new(ErrorCode::ServerFull, message));
        }
        let listing = rooms.listings.entry(address.clone()).or_insert_with(|| self.start(kind, &address));
        if listing.seats_taken == listing.seats {
            return Err(Error::new(ErrorCode::RoomFull, format!("all {} seats are taken", listing.seats)));
        }
        listing.last_player = (listing.last_player.checked_add(1))
            .ok_or_else(|| Error::new(ErrorCode::RoomFull, "the room has used up its player ids"))?;
        listing.seats_taken += 1;
        Ok(Booking {
            player: PlayerId(listing.last_player),
            kind: kind.clone(),
            events: listing.events.clone(),
            seat: Seat { directory: self.clone(), address },
        })
    }

    /// The rooms of one kind or of all, sorted by kind and name.
    pub(crate) fn list(&self, kind: Option<&str>) -> Result<Vec<Summary>, Error> {
        kind.map(|kind| self.kind(kind)).transpose()?;
        let mut list: Vec<_> = (self.rooms.lock().listings.iter())
            .filter(|(address, _)| kind.is_none_or(|kind| kind == address.kind))
            .map(|(address, room)| Summary { address: address.clone(), players: room.seats_taken, seats: room.seats })
            .collect();
        list.sort_unstable();
        Ok(list)
    }

    pub(crate) fn room_count(&self) -> usize {
        self.rooms.lock().listings.len()
    }

    fn kind(&self, name: &str) -> Result<&Arc<RoomKind>, Error> {
        self.kinds.get(name).ok_or_else(|| Error::new(ErrorCode::BadRoom, format!("there is no room kind {name:?}")))
    }

    fn start(&self, kind: &Arc<RoomKind>, address: &Address) -> Listing {
        let (events, inbox) = mpsc::channel(ROOM_EVENTS);
        let span = error_span!(parent: None, "room", kind = ?address.kind, name = ?address.name);
        self.tasks.spawn(host::run(kind.clone(), address.name.clone(), inbox).instrument(span));
        Listing { events, seats: kind.seats, seats_taken: 0, last_player: 0 }
    }
}

impl Rooms {
    /// The fullest, so that players meet instead of spreading over half-empty rooms.
    fn fullest_with_a_seat(&self, kind: &str) -> Option<Arc<Address>> {
        (self.listings.iter())
            .filter(|(address, room)| room.seats_taken < room.seats && address.kind == kind)
            .max_by_key(|(_, room)| room.seats_taken)
            .map(|(address, _)| address.clone())
    }

    fn unused_address(&mut self, kind: &str) -> Arc<Address> {
        loop {
            self.last_match += 1;
            let address = Address { kind: kind.to_owned(), name: format!("match-{}", self.last_match) };
            if !self.listings.contains_key(&address) {
                return Arc::new(address);
            }
        }
    }
}

impl Drop for Seat {
    fn drop(&mut self) {
        let mut rooms = self.directory.rooms.lock();
        if let Some(listing) = rooms.listings.get_mut(&self.address) {
            listing.seats_taken -= 1;
            if listing.seats_taken == 0 {
                let listing = rooms.listings.remove(&self.address);
                // Dropping the sender wakes the room's task, which need not happen under the lock.
                drop(rooms);
                drop(listing);
            }
        }
    }
}
